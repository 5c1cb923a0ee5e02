package gorgonia

import (
	"errors"
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// A row says what we make of one type of Gorgonia's ops.
type row struct {
	// term gives the op in kernels of ours, which bring their derivatives, or refuses the call.
	term func(c call) (*op.Term, error)
	// refusal is for a type that never runs. It names the way out.
	refusal string
	// mayDiffer reports whether a repeat of the call may have been another, which Gorgonia merged
	// with it. Without it, the op's hash has all its parameters.
	mayDiffer func(c call) bool
	// ownGradient says that the nodes which G.Grad builds for the op are right.
	ownGradient bool
}

func always(call) bool { return true }

const (
	backward = "it is Gorgonia's own gradient of an op, and is not verified; use grad.Of"
	cuDNN    = "it runs only on Gorgonia's CUDA machine; use the layers of package nn"
)

// table has every type of op in Gorgonia's source.
var table map[string]row

func init() {
	table = map[string]row{
		"constantScalar": {term: call.constant, ownGradient: true},
		"constantTensor": {term: call.constant, ownGradient: true},
		"randomOp":       {term: call.random, mayDiffer: always},

		"elemUnaryOp": {term: call.unary, ownGradient: true},
		"elemBinOp":   {term: call.binary, ownGradient: true},
		"minBetween":  {term: func(c call) (*op.Term, error) { return c.pairs(array.Least) }},
		"maxBetween":  {term: func(c call) (*op.Term, error) { return c.pairs(array.Greatest) }},
		"dtConvOp":    {term: func(c call) (*op.Term, error) { return array.Convert(c.in(0), c.out.Dtype), nil }},
		"sumOp":       {term: func(c call) (*op.Term, error) { return c.reduce(array.Sum) }, ownGradient: true},
		"maxOp":       {term: func(c call) (*op.Term, error) { return c.reduce(array.Max) }},
		"linAlgBinOp": {term: call.product, ownGradient: true},
		"tensordotOp": {term: call.tensordot},

		"Iop":         {term: call.identity},
		"reshapeOp":   {term: func(c call) (*op.Term, error) { return c.in(0).Alias(), nil }, ownGradient: true},
		"sizeOp":      {term: call.size, ownGradient: true},
		"repeatOp":    {term: call.repeat, ownGradient: true},
		"transposeOp": {term: call.transpose, ownGradient: true},
		"concatOp":    {term: call.concat},
		"sliceOp":     {term: call.sliced, mayDiffer: call.sliceHasAlias},
		"atOp":        {term: call.at},
		"byIndicesOp": {term: call.byIndices},
		"diagFlatOp":  {term: call.diagonal},

		"softmaxOp":           {term: call.softmax, mayDiffer: always},
		"sparsemaxOp":         {term: call.sparsemax, mayDiffer: always},
		"im2colOp":            {term: call.columns, mayDiffer: call.dilationHasAlias},
		"maxPoolOp":           {term: call.maxPool, mayDiffer: always},
		"globalAveragePoolOp": {term: func(c call) (*op.Term, error) { return array.Mean.Of(c.in(0), 2, 3), c.floats() }},
		"upsampleOp":          {term: call.upsample},
		"BatchNormOp":         {term: call.batchNorm, mayDiffer: always},
		"GroupNormOp":         {term: call.groupNorm, mayDiffer: always},
		"dropoutOp":           {term: call.dropout, mayDiffer: always},
		"ctcLossOp":           {term: call.ctcLoss, mayDiffer: always},
		"yoloOp":              {term: call.yolo, mayDiffer: always},

		"avgPoolOp": {refusal: "G.AveragePool2D divides by the picture's width, not by the window's area; use nn.AvgPool"},
		"clampOp":   {refusal: "Gorgonia has not implemented it; use G.MinBetween and G.MaxBetween"},
		"letOp":     {refusal: "G.Set gives no value; use the node that it assigns"},
		"readOp":    {refusal: "G.Read gives no value; use the node that it reads"},
		"devTrans":  {refusal: "it belongs to Gorgonia's CUDA machine; leave it out"},

		"avgPoolDiffOp": {refusal: backward}, "batchnormDiffOp": {refusal: backward}, "byIndicesOpDiffOp": {refusal: backward},
		"col2imOp": {refusal: backward}, "ctcLossDiffOp": {refusal: backward}, "dropoutDiffOp": {refusal: backward},
		"groupNormDiffOp": {refusal: backward}, "maxPoolDiffOp": {refusal: backward}, "sliceIncrOp": {refusal: backward},
		"softmaxDiffOp": {refusal: backward}, "sparsemaxDiffOp": {refusal: backward}, "upsampleDiffOp": {refusal: backward},

		"ops/nn/activation": {refusal: cuDNN}, "ops/nn/activationDiff": {refusal: cuDNN}, "ops/nn/BatchNormOp": {refusal: cuDNN},
		"ops/nn/batchNormDiffOp": {refusal: cuDNN}, "ops/nn/convolution": {refusal: cuDNN}, "ops/nn/convDiffIm": {refusal: cuDNN},
		"ops/nn/convDiffFilter": {refusal: cuDNN}, "ops/nn/dropout": {refusal: cuDNN}, "ops/nn/dropoutDiff": {refusal: cuDNN},
		"ops/nn/maxpool": {refusal: cuDNN}, "ops/nn/maxpoolDiff": {refusal: cuDNN},
		"ops/nn/scratchOp": {refusal: cuDNN}, "ops/nn/gpuScratchOp": {refusal: cuDNN},
	}
}

func (c call) byTable() (t *op.Term, err error) {
	defer op.Recover("its inputs do not suit it", &err)
	r, known := table[c.kind]
	switch {
	case !known:
		return nil, fmt.Errorf("%s is an op of Gorgonia's that is not verified; build it from other ops, or write an ops.Custom", c.kind)
	case r.term == nil:
		return nil, errors.New(r.refusal)
	}
	return r.term(c)
}

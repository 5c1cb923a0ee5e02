package rules

import (
	"maps"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// An operator is a rule with all that it takes. Anything else is refused before the rule is called.
type operator struct {
	rule func(c *Call) terms

	// A letter of [kinds] for each input, with ? if it may be left out, or * if more may follow.
	inputs string
	// Each is a name, or name=a|b if only those values are implemented.
	attributes string

	extraOutputs int
	batched      []int // the inputs whose first axis is that of each output, if the rule cannot take a length of 0 there
}

// Operators returns the names of all, in order.
func Operators() []string { return slices.Sorted(maps.Keys(operators)) }

const (
	windowed  = "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations kernel_shape pads strides "
	reducing  = "axes keepdims noop_with_empty_axes"
	searching = "axis keepdims select_last_index"
	merging   = "reduction=none|add|mul|max|min "
)

var first = []int{0}

var operators = map[string]operator{
	// arithmetic.go
	"Abs":            {rule: unary(array.Abs), inputs: "N"},
	"Ceil":           {rule: unary(array.Ceil), inputs: "F"},
	"Cos":            {rule: unary(array.Cos), inputs: "F"},
	"Erf":            {rule: unary(array.Erf), inputs: "F"},
	"Exp":            {rule: unary(array.Exp), inputs: "F"},
	"Floor":          {rule: unary(array.Floor), inputs: "F"},
	"Log":            {rule: unary(array.Log), inputs: "F"},
	"Neg":            {rule: unary(array.Neg), inputs: "N"},
	"Reciprocal":     {rule: unary(array.Inverse), inputs: "F"},
	"Sigmoid":        {rule: unary(array.Sigmoid), inputs: "F"},
	"Sin":            {rule: unary(array.Sin), inputs: "F"},
	"Sqrt":           {rule: unary(array.Sqrt), inputs: "F"},
	"Tanh":           {rule: unary(array.Tanh), inputs: "F"},
	"Add":            {rule: binary(array.Add), inputs: "N N"},
	"Sub":            {rule: binary(array.Sub), inputs: "N N"},
	"Mul":            {rule: binary(array.Mul), inputs: "N N"},
	"Div":            {rule: binary(array.Div), inputs: "N N"},
	"Max":            {rule: binary(array.Greatest), inputs: "N*"},
	"Min":            {rule: binary(array.Least), inputs: "N*"},
	"And":            {rule: binary(array.Least), inputs: "b b"},
	"Or":             {rule: binary(array.Greatest), inputs: "b b"},
	"Xor":            {rule: binary(array.NotEqual), inputs: "b b"},
	"Not":            {rule: one(not), inputs: "b"},
	"Equal":          {rule: comparison(array.Equal), inputs: "A A"},
	"Less":           {rule: comparison(array.Less), inputs: "N N"},
	"LessOrEqual":    {rule: comparison(array.LessOrEqual), inputs: "N N"},
	"Greater":        {rule: comparison(array.Greater), inputs: "N N"},
	"GreaterOrEqual": {rule: comparison(array.GreaterOrEqual), inputs: "N N"},
	"Mod":            {rule: one(mod), inputs: "N N", attributes: "fmod=0|1"},
	"Pow":            {rule: one(pow), inputs: "N n"},
	"Where":          {rule: one(where), inputs: "b A A"},
	"Cast":           {rule: one(cast), inputs: "A", attributes: "to saturate round_mode"}, // the last two concern only 8-bit floats
	"Clip":           {rule: one(clip), inputs: "N N? N?", attributes: "min max"},
	"Relu":           {rule: one(relu), inputs: "N"},
	"LeakyRelu":      {rule: one(leakyRelu), inputs: "F", attributes: "alpha"},
	"PRelu":          {rule: one(pRelu), inputs: "N N"},
	"Gelu":           {rule: one(gelu), inputs: "F", attributes: "approximate=none|tanh"},
	"HardSigmoid":    {rule: one(hardSigmoid), inputs: "F", attributes: "alpha beta"},
	"HardSwish":      {rule: unary(array.HardSwish), inputs: "F"},

	// constants.go
	"Constant":        {rule: one(constant), attributes: "value value_float value_floats value_int value_ints"},
	"ConstantOfShape": {rule: one(constantOfShape), inputs: "i", attributes: "value"},
	"Range":           {rule: one(steps), inputs: "N N N"},
	"Shape":           {rule: one(shapeOf), inputs: "A", attributes: "start end"},

	// shapes.go
	"Identity":  {rule: one(identity), inputs: "A"},
	"Dropout":   {rule: dropout, inputs: "F f? b?", attributes: "ratio seed", extraOutputs: 1},
	"Flatten":   {rule: one(flatten), inputs: "A", attributes: "axis"},
	"Reshape":   {rule: one(reshape), inputs: "A i", attributes: "allowzero"},
	"Squeeze":   {rule: one(squeeze), inputs: "A i?", attributes: "axes"},
	"Unsqueeze": {rule: one(unsqueeze), inputs: "A i?", attributes: "axes"},

	// moves.go
	"Concat":    {rule: one(concat), inputs: "A*", attributes: "axis"},
	"Expand":    {rule: one(expand), inputs: "A i"},
	"Pad":       {rule: one(pad), inputs: "A i? A? i?", attributes: "mode=constant|reflect|edge|wrap pads value"},
	"Slice":     {rule: one(slice), inputs: "A i? i? i? i?", attributes: "starts ends axes"},
	"Split":     {rule: split, inputs: "A i?", attributes: "axis split num_outputs", extraOutputs: math.MaxInt},
	"Tile":      {rule: one(tile), inputs: "A i"},
	"Transpose": {rule: one(transpose), inputs: "A", attributes: "perm"},
	"Trilu":     {rule: one(triangle), inputs: "A i?", attributes: "upper"},

	// indexing.go
	"Gather":          {rule: one(gather), inputs: "A i", attributes: "axis"},
	"GatherElements":  {rule: one(gatherElements), inputs: "A i", attributes: "axis"},
	"GatherND":        {rule: one(gatherND), inputs: "A i", attributes: "batch_dims"},
	"ScatterElements": {rule: one(scatterElements), inputs: "A i A", attributes: merging + "axis"},
	"ScatterND":       {rule: one(scatterND), inputs: "A i A", attributes: merging},
	"NonZero":         {rule: one(nonZero), inputs: "A"},

	// reductions.go
	"ReduceMax":         {rule: reduction(array.Max, math.Inf(-1)), inputs: "A i?", attributes: reducing},
	"ReduceMean":        {rule: reduction(array.Mean, 0), inputs: "N i?", attributes: reducing},
	"ReduceMin":         {rule: reduction(array.Min, math.Inf(1)), inputs: "A i?", attributes: reducing},
	"ReduceProd":        {rule: reduction(array.Prod, 1), inputs: "N i?", attributes: reducing},
	"ReduceSum":         {rule: reduction(array.Sum, 0), inputs: "N i?", attributes: reducing},
	"GlobalAveragePool": {rule: globalPool(array.Mean), inputs: "F"},
	"GlobalMaxPool":     {rule: globalPool(array.Max), inputs: "F"},
	"ArgMax":            {rule: extreme(false), inputs: "N", attributes: searching},
	"ArgMin":            {rule: extreme(true), inputs: "N", attributes: searching},
	"TopK":              {rule: topK, inputs: "N i?", attributes: "axis k largest sorted", extraOutputs: 1},
	"Softmax":           {rule: one(softmax), inputs: "F", attributes: "axis"},

	// windows.go
	"Conv":          {rule: one(conv), inputs: "F F F?", attributes: windowed + "group", batched: first},
	"DeformConv":    {rule: one(deformConv), inputs: "F F F F? F?", attributes: "dilations group kernel_shape offset_group pads strides"},
	"ConvTranspose": {rule: one(convTranspose), inputs: "F F F?", attributes: windowed + "group output_padding output_shape", batched: first},
	"MaxPool":       {rule: one(maxPool), inputs: "N", attributes: windowed + "ceil_mode storage_order", batched: first},
	"AveragePool":   {rule: one(averagePool), inputs: "F", attributes: windowed + "ceil_mode count_include_pad", batched: first},

	// products.go
	"Gemm":   {rule: one(gemm), inputs: "F F F?", attributes: "alpha beta transA transB"},
	"MatMul": {rule: one(matMul), inputs: "F F"},

	// norms.go
	"BatchNormalization":    {rule: one(batchNorm), inputs: "F f f f f", attributes: "epsilon momentum spatial=1 training_mode=0", batched: first},
	"InstanceNormalization": {rule: one(instanceNorm), inputs: "F F F", attributes: "epsilon", batched: first},
	"LayerNormalization":    {rule: layerNorm, inputs: "F F F?", attributes: "axis epsilon stash_type=1", extraOutputs: 2},

	// sampling.go, resize.go
	"AffineGrid": {rule: one(affineGrid), inputs: "F i", attributes: "align_corners", batched: first},
	"GridSample": {rule: one(gridSample), inputs: "F f", attributes: "align_corners mode=linear|bilinear|nearest|cubic|bicubic padding_mode=zeros|border|reflection"},
	"Upsample":   {rule: one(resize), inputs: "A f?", attributes: "mode=nearest|linear|bilinear scales"},
	"Resize": {rule: one(resize), inputs: "A f? f? i?", attributes: "antialias axes cubic_coeff_a exclude_outside extrapolation_value mode=nearest|linear|cubic " +
		"coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize " +
		"keep_aspect_ratio_policy=stretch|not_larger|not_smaller nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil"},

	// boxes.go
	"NonMaxSuppression": {rule: one(suppress), inputs: "F F i? f? f?", attributes: "center_point_box=0|1"},
	"RoiAlign": {rule: one(roiAlign), inputs: "F F i",
		attributes: "coordinate_transformation_mode=half_pixel|output_half_pixel mode=avg output_height output_width sampling_ratio spatial_scale"},

	// Package lower puts the nodes of a branch in its place.
	"If": {inputs: "b", attributes: "then_branch else_branch", extraOutputs: math.MaxInt},
}

// one makes a rule of one that has a single output.
func one(rule func(c *Call) term) func(c *Call) terms {
	return func(c *Call) terms { return terms{rule(c)} }
}

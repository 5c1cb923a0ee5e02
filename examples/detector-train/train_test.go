package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/voc"
	"github.com/gorgonia-spatial/spatial/examples/internal/yolo"
)

func TestHeadLearnsItsPictures(t *testing.T) {
	data, out := t.TempDir(), t.TempDir()
	require.NoError(t, drawShapes(data, 2, 0))
	var log bytes.Buffer
	require.NoError(t, run(t.Context(), []string{"-data", data, "-test", "trainval", "-steps", "80", "-refine", "-out", out}, io.Discard, &log))
	assert.Contains(t, log.String(), "warning: -test names the split that is trained on")

	var r report
	text, err := os.ReadFile(filepath.Join(out, "report.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &r))
	assert.Greater(t, r.MAP50, 0.9)
	assert.Greater(t, r.MAP75, 0.9)
	assert.Greater(t, r.Unrefined.MAP50, 0.9)
	assert.InDelta(t, (r.AP50["diamond"]+r.AP50["square"]+r.AP50["triangle"])/3, r.MAP50, 1e-12)
	assert.FileExists(t, filepath.Join(out, "samples.png"))
	head, err := yolo.LoadHead(filepath.Join(out, "head.npz"))
	require.NoError(t, err)
	assert.Equal(t, []string{"diamond", "square", "triangle"}, head.Labels)
	assert.True(t, head.Refines())
}

func TestLessonMovesLeadBackToTheTruth(t *testing.T) {
	v := view{Sample: voc.Sample{Width: 832, Height: 416, Objects: []voc.Object{{Label: "a", Box: [4]float64{100, 80, 300, 120}}}}, mirrored: true}
	l := newBatch(dataSet{train: []voc.Sample{v.Sample}}).lesson
	l.set(1, v, rand.New(rand.NewPCG(1, 0)))
	boxes, moves := l.boxes.Value().Data().([]float32)[4*proposals:], l.moves.Value().Data().([]float32)[4*proposals:]
	for i, at := range boxes[:4*proposals] {
		size := boxes[i/4*4+2+i%2] - boxes[i/4*4+i%2]
		assert.NotZero(t, moves[i])
		assert.InDelta(t, []float32{266, 80, 366, 120}[i%4], at+moves[i]*yolo.MoveUnit*size, 1e-3)
	}
}

func TestViewsPastTheCacheAreComputedAtUse(t *testing.T) {
	j := job{data: t.TempDir(), cacheMiB: 1, log: io.Discard}
	require.NoError(t, drawShapes(j.data, 1, 1))
	data, err := j.load()
	require.NoError(t, err)
	network, err := yolo.Load("")
	require.NoError(t, err)
	views, err := j.views(network, data.train)
	require.NoError(t, err)
	require.Len(t, views, 2)
	assert.NotNil(t, views[0].cached)
	assert.Nil(t, views[1].cached)
	mirrored, err := views[1].features(network)
	require.NoError(t, err)
	assert.Len(t, mirrored[1], len(views[0].cached[1]))
	assert.False(t, slices.Equal(mirrored[1], views[0].cached[1]))

	o := voc.Object{Box: [4]float64{0, 80, 120, 160}} // in a picture of 480×320
	assert.Equal(t, []float32{0, 104, 104, 208}, views[0].box(o))
	assert.Equal(t, []float32{312, 104, 416, 208}, views[1].box(o))
}

func TestSplitsNeverScoreOnWhatTheyTrainOn(t *testing.T) {
	for _, c := range []struct {
		lists             []string
		test              string
		wantTrain, scored string
	}{
		{[]string{"train", "val", "trainval", "test"}, "", "trainval", "test"},
		{[]string{"train", "val", "trainval", "test"}, "val", "train", "val"},
		{[]string{"train", "val", "trainval"}, "", "train", "val"},
		{[]string{"train", "test"}, "", "train", "test"},
		{nil, "", "trainval", "test"},
	} {
		j := job{data: t.TempDir(), testSplit: c.test}
		for _, split := range c.lists {
			require.NoError(t, writeText(voc.ListPath(j.data, split), "a\n"))
		}
		trainSplit, testSplit := j.splits()
		assert.Equal(t, []string{c.wantTrain, c.scored}, []string{trainSplit, testSplit}, c.lists)
	}
}

func TestBrokenFileIsNamedBeforeTraining(t *testing.T) {
	cut := func(path string) error { return os.Truncate(path, 150) }
	for file, spoil := range map[string]func(string) error{
		"JPEGImages/test-0.jpg":      os.Remove,
		"JPEGImages/trainval-0.jpg":  cut,
		"Annotations/test-0.xml":     cut,
		"Annotations/trainval-0.xml": os.Remove,
		"ImageSets/Main/test.txt":    os.Remove,
	} {
		data, out := t.TempDir(), filepath.Join(t.TempDir(), "out")
		require.NoError(t, drawShapes(data, 1, 1))
		require.NoError(t, spoil(filepath.Join(data, file)))
		require.ErrorContains(t, run(t.Context(), []string{"-data", data, "-out", out}, io.Discard, io.Discard), filepath.Join(data, file))
		assert.NoDirExists(t, out)
	}
}

func TestResumeGivesTheSameHead(t *testing.T) {
	data := t.TempDir()
	require.NoError(t, drawShapes(data, 1, 1))
	train := func(ctx context.Context, out string, log io.Writer, more ...string) (head []byte, err error) {
		if err := run(ctx, append([]string{"-refine", "-data", data, "-steps", "5", "-out", out}, more...), io.Discard, log); err != nil {
			return nil, err
		}
		return os.ReadFile(filepath.Join(out, "head.npz"))
	}
	want, err := train(t.Context(), t.TempDir(), io.Discard)
	require.NoError(t, err)

	out := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	_, err = train(ctx, out, interrupter{" 3/5", cancel})
	require.ErrorContains(t, err, "interrupted after 3 steps")
	got, err := train(t.Context(), out, io.Discard, "-resume")
	require.NoError(t, err)
	assert.True(t, bytes.Equal(want, got))

	alone := t.TempDir()
	_, err = train(t.Context(), alone, io.Discard, "-refine=false")
	require.NoError(t, err)
	plain, err := yolo.LoadHead(filepath.Join(alone, "head.npz"))
	require.NoError(t, err)
	refined, err := yolo.LoadHead(filepath.Join(out, "head.npz"))
	require.NoError(t, err)
	assert.True(t, reflect.DeepEqual(plain, refined.Unrefined()), "a refiner must leave the head's training as it is")
}

// An interrupter is a log that ends the run at a line.
type interrupter struct {
	at     string
	cancel func()
}

func (i interrupter) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(i.at)) {
		i.cancel()
	}
	return len(line), nil
}

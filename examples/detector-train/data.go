package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gorgonia-spatial/spatial/examples/internal/progress"
	"github.com/gorgonia-spatial/spatial/examples/internal/voc"
)

// maxClasses keeps a data set with a label for every object from taking all memory.
const maxClasses = 2000

type dataSet struct {
	train, test []voc.Sample
	labels      []string // sorted
}

// load reads both splits whole, so that a broken file stops the run before it has cost anything.
func (j job) load() (d dataSet, err error) {
	if j.data == "" {
		j.data = filepath.Join(j.out, "shapes")
		if err := drawShapes(j.data, 48, 16); err != nil {
			return d, err
		}
	}
	trainSplit, testSplit := j.splits()
	if d.train, err = j.loadSplit(trainSplit); err != nil {
		return d, err
	}
	if d.test, err = j.loadSplit(testSplit); err != nil {
		return d, err
	}
	d.labels = voc.Labels(slices.Concat(d.train, d.test))

	trained := map[string]bool{}
	for _, s := range d.train {
		trained[s.Path] = true
	}
	if i := slices.IndexFunc(d.test, func(s voc.Sample) bool { return trained[s.Path] }); i >= 0 {
		j.warn(fmt.Sprintf("%s and %s share pictures, such as %s, so the score will flatter", trainSplit, testSplit, d.test[i].ID))
	}
	if len(d.labels) > maxClasses {
		return d, fmt.Errorf("%s has %d classes, want at most %d", j.data, len(d.labels), maxClasses)
	}
	return d, nil
}

// splits picks trainval and test, or else train and val. trainval holds val, so those never pair.
func (j job) splits() (trainSplit, testSplit string) {
	has := func(split string) bool {
		_, err := os.Stat(voc.ListPath(j.data, split))
		return err == nil
	}
	trainSplit, testSplit = "trainval", "test"
	if !has("test") && has("val") {
		testSplit = "val"
	}
	testSplit = cmp.Or(j.testSplit, testSplit)
	if has("train") && (!has("trainval") || testSplit == "val") {
		trainSplit = "train"
	}
	return cmp.Or(j.trainSplit, trainSplit), testSplit
}

func (j job) loadSplit(split string) ([]voc.Sample, error) {
	ids, err := voc.List(j.data, split)
	if err != nil {
		return nil, err
	}
	var warnings []string
	defer func() { j.warn(warnings...) }()
	bar := progress.New(j.log, "reading "+split, len(ids))
	defer bar.Close()
	samples := make([]voc.Sample, len(ids))
	for i, id := range ids {
		if samples[i], err = voc.Load(j.data, id, func(w string) { warnings = append(warnings, w) }); err != nil {
			return nil, err
		}
		bar.Add(1)
	}
	if len(voc.Labels(samples)) == 0 {
		return nil, fmt.Errorf("%s: its pictures have no objects", voc.ListPath(j.data, split))
	}
	return samples, nil
}

func (j job) warn(warnings ...string) {
	for _, w := range warnings {
		_, _ = fmt.Fprintln(j.log, "warning:", w)
	}
}

func (d dataSet) paths() (paths []string) {
	for _, s := range slices.Concat(d.train, d.test) {
		paths = append(paths, s.Path)
	}
	return paths
}

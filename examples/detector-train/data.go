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

	skippedPictures, skippedObjects int
}

// load reads both splits whole, so that no broken file is met during the training.
func (j job) load() (d dataSet, err error) {
	if j.data == "" {
		j.data = filepath.Join(j.Out, "shapes")
		if err := drawShapes(j.data, 48, 16); err != nil {
			return d, err
		}
	}
	trainSplit, testSplit := j.splits()
	loader := &voc.Loader{Dir: j.data}
	if d.train, err = j.loadSplit(loader, trainSplit); err != nil {
		return d, err
	}
	if d.test, err = j.loadSplit(loader, testSplit); err != nil {
		return d, err
	}
	if guessed := loader.Settle(d.train, d.test); guessed > 0 {
		_, _ = fmt.Fprintf(j.log, "note: Exif turns %s whose boxes would fit either way; taking them as drawn on the upright picture\n", counted(guessed, "picture"))
	}
	d.skippedPictures, d.skippedObjects = loader.SkippedPictures, loader.SkippedObjects
	if d.skippedPictures+d.skippedObjects > 0 {
		j.warn(fmt.Sprintf("skipped %s and %s", counted(d.skippedPictures, "picture"), counted(d.skippedObjects, "object")))
	}
	d.labels = voc.Labels(slices.Concat(d.train, d.test))

	if err := j.separate(&d, trainSplit, testSplit); err != nil {
		return d, err
	}
	if len(d.labels) > maxClasses {
		return d, fmt.Errorf("%s has %d classes, want at most %d", j.data, len(d.labels), maxClasses)
	}
	return d, nil
}

// separate leaves out of the test the pictures that are trained on, under any name or link,
// unless -test asks for the training split itself.
func (j job) separate(d *dataSet, trainSplit, testSplit string) error {
	if j.testSplit != "" && voc.ListPath(j.data, trainSplit) == voc.ListPath(j.data, testSplit) {
		j.warn("-test names the split that is trained on, so the score will flatter")
		return nil
	}
	trained := map[int64][]os.FileInfo{} // by size
	for _, s := range d.train {
		if info, err := os.Stat(s.Path); err == nil {
			trained[info.Size()] = append(trained[info.Size()], info)
		}
	}
	listed := len(d.test)
	d.test = slices.DeleteFunc(d.test, func(s voc.Sample) bool {
		info, err := os.Stat(s.Path)
		return err == nil && slices.ContainsFunc(trained[info.Size()], func(other os.FileInfo) bool { return os.SameFile(info, other) })
	})
	switch shared := listed - len(d.test); {
	case len(voc.Labels(d.test)) == 0:
		return fmt.Errorf("%s: all its pictures with objects are in %s too; list others, or add -test %[2]s to score on what is trained on",
			voc.ListPath(j.data, testSplit), trainSplit)
	case shared > 0:
		d.skippedPictures += shared
		j.warn(fmt.Sprintf("%s and %s share %s; leaving those out of the test", trainSplit, testSplit, counted(shared, "picture")))
	}
	return nil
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

func (j job) loadSplit(loader *voc.Loader, split string) (samples []voc.Sample, err error) {
	ids, err := voc.List(j.data, split)
	if err != nil {
		return nil, err
	}
	var firstFault error
	bar := progress.New(j.log, "reading "+split, len(ids))
	for _, id := range ids {
		if s, err := loader.Load(id); err != nil {
			firstFault = cmp.Or(firstFault, err)
		} else {
			samples = append(samples, s)
		}
		bar.Add(1)
	}
	bar.Close()
	if len(samples) == 0 {
		return nil, fmt.Errorf("%s: none of its %d pictures can be used; the first: %w", voc.ListPath(j.data, split), len(ids), firstFault)
	}
	j.warn(loader.Warnings...)
	loader.Warnings = nil
	if len(voc.Labels(samples)) == 0 {
		return nil, fmt.Errorf("%s: its pictures have no objects", voc.ListPath(j.data, split))
	}
	return samples, nil
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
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

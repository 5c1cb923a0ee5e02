package train

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The arrays of a checkpoint that are not about one weight. Version 1 has no seed and no
// statistics, and is still written for a model that needs neither.
const (
	versionName, version = "version", 2
	stepsName, seedName  = "steps", "seed"
	statisticsPrefix     = "statistics#"
)

// entries returns the memory of the weights and their moments, and a copy of the statistics.
// A weight goes by its place if it has no name to itself.
func (t *Trainer) entries() (map[string]op.Tensor, error) {
	uses := map[string]int{new(G.Node).Name(): 1} // the name that Gorgonia makes up
	for _, w := range t.weights {
		uses[w.node.Name()]++
	}
	entries := map[string]op.Tensor{}
	for i, w := range t.weights {
		name := "/" + w.node.Name()
		if uses[w.node.Name()] > 1 {
			name = fmt.Sprint("#", i)
		}
		value, err := gorgonia.ValueOf(w.node)
		if err != nil {
			return nil, err
		}
		entries["weight"+name], entries["mean"+name], entries["square"+name] = value, w.mean, w.square
	}
	for i, s := range t.state {
		values := s.Get()
		copied := op.Form{Dtype: G.Float64, Shape: []int{len(values)}}.Allocate()
		copied.SetFloats(values)
		entries[fmt.Sprint(statisticsPrefix, i)] = copied
	}
	return entries, t.runner.Sync()
}

// Save writes a checkpoint: all that the next step depends on. It is a NumPy .npz file of at most
// 8 GiB, written whole or not at all. Its arrays are "version", "steps", and for each weight
// "weight/NAME", "mean/NAME" and "square/NAME". A model with dropout or batch norms adds "seed",
// and "statistics#0" and so on.
func (t *Trainer) Save(path string) error {
	entries, err := t.entries()
	if err != nil {
		return fmt.Errorf("Save: %w", err)
	}
	count := func(n int64) npy.Array { return npy.Of([]int64{n}) }
	arrays := map[string]npy.Array{versionName: count(1), stepsName: count(int64(t.steps))}
	if t.draws || len(t.state) > 0 {
		arrays[versionName], arrays[seedName] = count(version), count(int64(t.seed))
	}
	for name, value := range entries {
		arrays[name] = op.ByType(value, arrayOf[float32], arrayOf[float64])(value)
	}
	return check.Named("Save", npy.SaveArchive(path, arrays))
}

func arrayOf[T kernels.Float](t op.Tensor) npy.Array { return npy.Of(op.Flat[T](t), t.Shape...) }

// Load goes back to a checkpoint of the same weights, from any device. On the CPU, the same
// batches and fractions then give the same bits as if training had not stopped. The groups'
// rates stay those given to [New]. After an error nothing has changed.
func (t *Trainer) Load(path string) error {
	entries, err := t.entries()
	if err != nil {
		return fmt.Errorf("Load: %w", err)
	}
	var numbers map[string]int64
	loaded := map[string]op.Tensor{}
	err = npy.WithArchive(path, func(archive npy.Archive) (err error) {
		if numbers, err = readNumbers(archive); err != nil {
			return err
		}
		if numbers[versionName] == 1 {
			maps.DeleteFunc(entries, func(name string, _ op.Tensor) bool { return strings.HasPrefix(name, statisticsPrefix) })
		}
		if err := checkArchive(archive, entries, numbers); err != nil {
			return err
		}
		for name, e := range entries {
			if loaded[name], err = op.ByType(e, readEntry[float32], readEntry[float64])(archive, name, e.Form); err != nil {
				return fmt.Errorf("%q: %w", name, err)
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("Load: %w", err)
	}
	for name, to := range entries {
		to.UnpackFrom(loaded[name].Raw)
	}
	for i, s := range t.state {
		var values []float64
		if from, ok := loaded[fmt.Sprint(statisticsPrefix, i)]; ok {
			values = from.Floats()
		}
		s.Set(values)
	}
	t.steps = int(numbers[stepsName])
	if numbers[versionName] > 1 {
		t.seed = uint64(numbers[seedName])
	}
	return nil
}

// readNumbers returns the version, the number of steps and any seed.
func readNumbers(archive npy.Archive) (map[string]int64, error) {
	numbers := map[string]int64{}
	for _, name := range []string{versionName, stepsName, seedName} {
		var number []int64
		if shape, ok := archive.Shapes[name]; ok && len(shape) == 0 {
			a, err := archive.Read(name)
			if err != nil {
				return nil, err
			}
			number, _ = a.Data.([]int64)
		}
		switch {
		case name == seedName && numbers[versionName] == 1:
		case number == nil || name != seedName && (number[0] < 0 || number[0] >= math.MaxInt):
			return nil, fmt.Errorf("not a checkpoint, as it has no count %q; models.LoadWeights reads a file of weights alone", name)
		case name == versionName && (number[0] < 1 || number[0] > version):
			return nil, fmt.Errorf("the checkpoint has version %d, want 1 to %d; a later release of this library may have written it", number[0], version)
		default:
			numbers[name] = number[0]
		}
	}
	return numbers, nil
}

// checkArchive checks the arrays' names and shapes.
func checkArchive(archive npy.Archive, entries map[string]op.Tensor, numbers map[string]int64) error {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		shape, ok := archive.Shapes[name]
		if !ok {
			return fmt.Errorf("no array %q, so it is a checkpoint of another model", name)
		}
		if want := entries[name].Shape; !slices.Equal(shape, want) {
			return fmt.Errorf("%w: %q is %v, want %v", op.ErrShape, name, shape, want)
		}
	}
	for _, name := range archive.Names() {
		if _, isNumber := numbers[name]; !isNumber && entries[name].Absent() {
			return fmt.Errorf("array %q is of no weight that is being trained", name)
		}
	}
	return nil
}

func readEntry[T kernels.Float](archive npy.Archive, name string, f op.Form) (op.Tensor, error) {
	a, err := archive.Read(name)
	if err != nil {
		return op.Tensor{}, err
	}
	values, err := npy.Floats[T](a)
	t := f.Allocate()
	copy(op.Data[T](t), values)
	return t, err
}

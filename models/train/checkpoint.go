package train

import (
	"fmt"
	"maps"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The arrays of a checkpoint that are not about one weight.
const (
	versionName, version = "version", 1
	stepsName            = "steps"
)

// An entry is an array of a checkpoint, and the node that holds it.
type entry struct {
	node *G.Node
	form op.Form
}

// entries names the weights and moments. A weight goes by its place if it has no name to itself.
func (t *Trainer) entries() map[string]entry {
	uses := map[string]int{new(G.Node).Name(): 1} // the name that Gorgonia makes up
	for _, w := range t.weights {
		uses[w.node.Name()]++
	}
	entries := map[string]entry{}
	for i, w := range t.weights {
		name := "/" + w.node.Name()
		if uses[w.node.Name()] > 1 {
			name = fmt.Sprint("#", i)
		}
		entries["weight"+name], entries["mean"+name], entries["square"+name] = entry{w.node, w.form}, entry{w.mean, w.form}, entry{w.square, w.form}
	}
	return entries
}

// Save writes a checkpoint: the weights, their moments and the number of steps taken. It is
// a NumPy .npz file of at most 8 GiB, written whole or not at all. Its arrays are "version",
// "steps", and for each weight "weight/NAME", "mean/NAME" and "square/NAME".
func (t *Trainer) Save(path string) error {
	arrays := map[string]npy.Array{versionName: npy.Of([]int64{version}), stepsName: npy.Of([]int64{int64(t.steps)})}
	for name, e := range t.entries() {
		value, err := newest(e.node, e.form)
		if err != nil {
			return fmt.Errorf("Save: %w", err)
		}
		arrays[name] = op.ByType(value, arrayOf[float32], arrayOf[float64])(value)
	}
	return check.Named("Save", npy.SaveArchive(path, arrays))
}

func arrayOf[T kernels.Float](t op.Tensor) npy.Array { return npy.Of(op.Flat[T](t), t.Shape...) }

// Load goes back to a checkpoint of the same weights, from any device. On the CPU, the same
// batches and fractions then give the same bits as if training had not stopped. The groups'
// rates stay those given to [New]. After an error nothing has changed.
func (t *Trainer) Load(path string) error {
	entries, steps := t.entries(), 0
	loaded := map[string]op.Tensor{}
	err := npy.WithArchive(path, func(archive npy.Archive) (err error) {
		if steps, err = checkArchive(archive, entries); err != nil {
			return err
		}
		for name, e := range entries {
			if loaded[name], err = op.ByType(t.loss, readEntry[float32], readEntry[float64])(archive, name, e.form); err != nil {
				return fmt.Errorf("%q: %w", name, err)
			}
		}
		return nil
	})
	held := map[string]op.Tensor{}
	for name, e := range entries {
		if err == nil {
			held[name], err = valueOf(e.node, e.form)
		}
	}
	if err != nil {
		return fmt.Errorf("Load: %w", err)
	}
	for name, to := range held {
		if holder := op.HolderOf(to); holder != nil {
			holder.Forget()
		}
		to.UnpackFrom(loaded[name].Raw)
	}
	t.steps = steps
	return nil
}

// checkArchive checks all but the weights' data, and returns the number of steps.
func checkArchive(archive npy.Archive, entries map[string]entry) (steps int, err error) {
	found, err := readCount(archive, versionName)
	if err == nil && found != version {
		err = fmt.Errorf("the checkpoint has version %d, want %d; a later release of this library may have written it", found, version)
	}
	if err != nil {
		return 0, err
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		shape, ok := archive.Shapes[name]
		if !ok {
			return 0, fmt.Errorf("no array %q, so it is a checkpoint of another model", name)
		}
		if want := entries[name].form.Shape; !slices.Equal(shape, want) {
			return 0, fmt.Errorf("%w: %q is %v, want %v", kernels.ErrShape, name, shape, want)
		}
	}
	for _, name := range archive.Names() {
		if _, ok := entries[name]; !ok && name != versionName && name != stepsName {
			return 0, fmt.Errorf("array %q is of no weight that is being trained", name)
		}
	}
	return readCount(archive, stepsName)
}

func readCount(archive npy.Archive, name string) (int, error) {
	if shape, ok := archive.Shapes[name]; ok && len(shape) == 0 {
		a, err := archive.Read(name)
		if err != nil {
			return 0, err
		}
		if count, ok := a.Data.([]int64); ok && count[0] >= 0 && count[0] < math.MaxInt {
			return int(count[0]), nil
		}
	}
	return 0, fmt.Errorf("not a checkpoint, as it has no count %q; models.LoadWeights reads a file of weights alone", name)
}

func readEntry[T kernels.Float](archive npy.Archive, name string, f op.Form) (op.Tensor, error) {
	a, err := archive.Read(name)
	if err != nil {
		return op.Tensor{}, err
	}
	values, err := npy.Floats[T](a)
	t := f.In(op.Allocate(f.Bytes()))
	copy(op.Data[T](t), values)
	return t, err
}

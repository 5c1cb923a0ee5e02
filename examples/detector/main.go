// Detector finds objects in pictures with YOLOv3-tiny. imageview.Prepare makes the
// network's input, and the backbone, the head and the NMS are one Gorgonia graph.
// With -model it runs a detector that ultralytics has exported to ONNX instead.
package main

import (
	"errors"
	"flag"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gorgonia-spatial/spatial/examples/internal/hardware"
	"github.com/gorgonia-spatial/spatial/examples/internal/modfile"
	"github.com/gorgonia-spatial/spatial/examples/internal/options"
	"github.com/gorgonia-spatial/spatial/examples/internal/output"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/examples/internal/yolo"
	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

const usage = `Usage: detector [flags] [IMAGE...]

Finds objects in each picture, by default in a photograph from Gorgonia's module.
Writes each picture with its boxes as OUT/NAME.png, and all boxes to OUT/detections.json.

`

// A job is what the command line asks for.
type job struct {
	images                []string
	weights, head, out    string
	model                 string
	iouIsSet              bool
	score, iou            float64
	draw, letterbox, soft bool
	device                hardware.Choice
}

// A detection is an entry of detections.json.
type detection struct {
	Image string `json:"image"`
	yolo.Object
}

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "detector:", err)
		os.Exit(1)
	}
}

func parse(args []string) (j job, err error) {
	flags := flag.NewFlagSet("detector", flag.ExitOnError)
	flags.Usage = func() { _, _ = fmt.Fprint(flags.Output(), usage); flags.PrintDefaults() }
	output.Flag(flags, &j.out, "detector")
	flags.StringVar(&j.weights, "weights", "", "Darknet's yolov3-tiny.weights `file` (default: the one in Gorgonia's module)")
	flags.StringVar(&j.model, "model", "", "an ONNX `file` that ultralytics has exported, such as yolo11n.onnx, in place of YOLOv3-tiny")
	flags.StringVar(&j.head, "head", "", "the head.npz `file` from detector-train, to find its classes and not COCO's")
	flags.Float64Var(&j.score, "score", 0.25, "keep boxes whose objectness times class probability is above this `limit`")
	flags.Float64Var(&j.iou, "iou", 0.45, "drop a box whose IoU with a better one of its class is above this `limit`; with -model the default is 0.7")
	flags.BoolVar(&j.draw, "draw", true, "write each picture with its boxes; -draw=false writes only detections.json")
	flags.BoolVar(&j.letterbox, "letterbox", false, "keep each picture's aspect, between grey bars, instead of stretching it to a square")
	flags.BoolVar(&j.soft, "soft", false, "use soft NMS: multiply the score of an overlapping box by exp(-IoU²/0.5), instead of dropping it at -iou")
	j.device.Flag(flags)
	j.images, err = options.Parse(flags, args)
	flags.Visit(func(f *flag.Flag) { j.iouIsSet = j.iouIsSet || f.Name == "iou" })
	if j.model != "" && !j.iouIsSet {
		j.iou = 0.7 // as in ultralytics
	}
	switch {
	case err != nil:
	case j.model != "" && (j.weights != "" || j.head != "" || j.letterbox):
		err = errors.New("-weights, -head and -letterbox are for YOLOv3-tiny; a -model is given its pictures as ultralytics gives them")
	case filepath.Ext(j.weights) == ".onnx":
		err = fmt.Errorf("-weights takes Darknet's file; give %s to -model", j.weights)
	case !(j.score >= 0 && j.score <= 1):
		err = fmt.Errorf("-score is %v, want 0 to 1", j.score)
	case !(j.iou >= 0 && j.iou <= 1):
		err = fmt.Errorf("-iou is %v, want 0 to 1", j.iou)
	case filepath.Ext(j.weights) == ".npz":
		err = fmt.Errorf("-weights takes Darknet's file; give %s to -head", j.weights)
	case len(j.images) == 0:
		j.images = make([]string, 1)
		j.images[0], err = modfile.Gorgonia.Find(yolo.DataFolder + "dog_416x416.jpg")
	}
	return j, err
}

func run(args []string, stdout io.Writer) error {
	j, err := parse(args)
	if err != nil {
		return err
	}
	release, err := output.Choose(&j.out, "detector")
	defer release()
	if err != nil {
		return err
	}
	list, drawings := filepath.Join(j.out, "detections.json"), picture.Stems(j.images)
	outputs := []string{list}
	for i, stem := range drawings {
		if drawings[i] = filepath.Join(j.out, stem+".png"); j.draw {
			outputs = append(outputs, drawings[i])
		}
	}
	if err := output.Spare(append([]string{j.weights, j.head, j.model}, j.images...), outputs...); err != nil {
		return err
	}
	if err := atomicfile.Check(outputs...); err != nil {
		return err
	}
	device, err := j.device.Open(os.Stderr)
	if err != nil {
		return err
	}
	defer device.Close()
	network, err := j.open(device)
	if err != nil {
		return err
	}
	defer network.Close()

	// One bad picture does not cost the others their results.
	all, failures := []detection{}, []error{}
	for i, path := range j.images {
		objects, err := j.detect(network, path, drawings[i], stdout)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		for _, o := range objects {
			_, _ = fmt.Fprintf(stdout, "  %-14s %.3f %.1f\n", o.Label, o.Score, o.Box)
			all = append(all, detection{path, o})
		}
	}
	if len(failures) < len(j.images) {
		if err := output.WriteJSON(list, all); err != nil {
			return errors.Join(append(failures, err)...)
		}
		_, _ = fmt.Fprintln(os.Stderr, "wrote", list)
	}
	return errors.Join(failures...)
}

type detector interface {
	Detect(img image.Image, iou float64, s ops.Suppression) ([]yolo.Object, error)
	Close() error
}

func (j job) open(device machine.Device) (detector, error) {
	if j.model == "" {
		network, err := yolo.Load(j.weights)
		if err != nil {
			return nil, err
		}
		if network.Device, network.Letterbox, network.Soft = device, j.letterbox, j.soft; j.head != "" {
			network.Head, err = yolo.LoadHead(j.head)
		}
		return network, err
	}
	exported, err := yolo.OpenExported(j.model, device)
	if err != nil {
		return nil, err
	}
	if exported.Soft = j.soft; !exported.NeedsNMS() && (j.soft || j.iouIsSet) {
		return nil, errors.Join(fmt.Errorf("-iou and -soft mean nothing to %s, which chooses its own boxes", j.model), exported.Close())
	}
	return exported, nil
}

// detect returns the objects in the picture at path, and saves a drawing of them if that is
// wanted. The time that it prints is from the file to the boxes.
func (j job) detect(network detector, path, drawing string, stdout io.Writer) ([]yolo.Object, error) {
	start := time.Now()
	img, err := picture.Load(path)
	if err != nil {
		return nil, err
	}
	objects, err := network.Detect(img, j.iou, ops.Suppression{MinScore: &j.score})
	summary := fmt.Sprintf("%s: %d found in %.1f ms", path, len(objects), 1000*time.Since(start).Seconds())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if j.draw {
		canvas := picture.Canvas(img)
		if err := yolo.Draw(canvas, objects); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if err := picture.Save(drawing, canvas); err != nil {
			return nil, err
		}
		summary += "; see " + drawing
	}
	_, _ = fmt.Fprintln(stdout, summary)
	return objects, nil
}

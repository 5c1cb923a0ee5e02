// Package promises tests that the files which each release stored still open, and give what
// they gave. manual.sh, which "make check-manual" runs, does the same for the programs of
// the last release's manual.
//
// A folder of testdata is named for the commit whose own code wrote it, so it is never made
// again. The weights are rounded or repeat themselves, which keeps the files small.
//
//	models/       SaveWeights of the models in model_test.go, and their outputs
//	checkpoints/  Trainer.Save after three steps of those, and what two more steps gave
//	stn/          weights.npz, and the report.json of "stn -load weights.npz -steps 0"; the
//	              checkpoint of an interrupted run, and its report once it was resumed
//	detector/     a narrow head.npz by detector-train's writer, with a refiner in 49852f0,
//	              and the detections.json of "detector -head head.npz picture.png"
package promises

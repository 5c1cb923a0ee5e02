// Package promises tests that what commit 0814d94 gave its users keeps working: the
// examples' flags, and the files of weights that it wrote. api.sh, which "make check-api"
// runs, does the same for the exported names.
//
// That commit's own code wrote the weights, results and help texts in testdata, so they are
// never made again. The weights take few distinct values, which keeps the files small.
//
//	help/      each example's -h
//	models/    SaveWeights of the test's model, and that model's outputs
//	stn/       weights.npz and report.json of "stn -data data -load FILE -steps 0", for
//	           weights that it had trained and that were then rounded
//	detector/  a narrow head.npz by detector-train's writer, and the detections.json of
//	           "detector -head head.npz -score 0.401 picture.png"
package promises

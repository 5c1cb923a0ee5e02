// Package golden holds the samplers, fast and reference alike, to answers that
// record.py got from PyTorch 2.10 and OpenCV 4.13. It has only tests.
package golden

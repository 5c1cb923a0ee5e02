package imagefile

import (
	"errors"
	"fmt"
	"image/jpeg"
	"image/png"

	"github.com/jsummers/gobmp"
	"golang.org/x/image/tiff"
)

// An unsupported is the kind of a valid file that is not read.
type unsupported string

func (kind unsupported) Error() string { return "unsupported: " + string(kind) }
func (unsupported) Unwrap() error      { return errors.ErrUnsupported }

type sizeError struct{ error }

// refusal adds the format and a way out to a decoder's error.
func refusal(format string, err error) error {
	var kind unsupported
	switch e := err.(type) { //nolint:errorlint // no decoder wraps these
	case sizeError:
		return err
	case unsupported:
		kind = e
	case png.UnsupportedError:
		kind = unsupported(e)
	case jpeg.UnsupportedError:
		kind = unsupported(e)
	case gobmp.UnsupportedError:
		kind = unsupported(e)
	case tiff.UnsupportedError:
		kind = unsupported(e)
	default:
		return fmt.Errorf("broken or truncated %s: %w; if a viewer shows it whole, save it again as a PNG", format, err)
	}
	return fmt.Errorf("valid %s, but %w; save it again as a PNG", format, kind)
}

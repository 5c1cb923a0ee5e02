package device

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// launchFills is how many values of Fill a sampling kernel takes. Further channels share the last.
const launchFills = 4

func (c call) fillsFit(sizes check.Sizes) error {
	return check.Fills(c.Options.Fills.Values(), sizes.Channels)
}

// byChannels launches once for all channels or, if each has its own Fill, for a few at a time.
func (c call) byChannels(sizes check.Sizes, launch func(call, check.Sizes) error) error {
	values, fill := c.Options.Fills.Values(), c.Options.Fill
	if values == nil || c.Options.Padding != kernels.Zeros {
		c.fills = [launchFills]float64{fill, fill, fill, fill}
		return launch(c, sizes)
	}
	for ; c.channel < len(values); c.channel += launchFills {
		sizes.Channels = copy(c.fills[:], values[c.channel:])
		if err := launch(c, sizes); err != nil {
			return err
		}
	}
	return nil
}

// fillWithBits gives each Fill as an array of float16Bits holds it.
func (c *call) fillWithBits() {
	values := c.Options.Fills.Values()
	for i, fill := range values {
		values[i] = element.HalfBits(fill)
	}
	c.Options.Fill, c.Options.Fills = element.HalfBits(c.Options.Fill), kernels.FillsOf(values...)
}

// channelsOf returns an image from the launch's first channel on.
func (c call) channelsOf(image layout) layout {
	image.Ptr += Ptr(c.channel * image.C * image.Elem.Size())
	return image
}

// fillArgs is the part of SAMPLING that is about Fill.
func (c call) fillArgs() []any {
	return []any{c.fills != [launchFills]float64{}, c.channel > 0, c.fills[0], c.fills[1], c.fills[2], c.fills[3]}
}

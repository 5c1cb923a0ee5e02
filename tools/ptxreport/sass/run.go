package sass

import (
	"encoding/binary"
	"fmt"
)

// A Launch is a kernel with its parameters, of 8 bytes each.
type Launch struct {
	Kernel      *Kernel
	Grid, Block [3]int
	Args        []uint64
	Memory      *Memory
}

// A Tally counts instructions, each once for every warp that issues it.
type Tally struct{ All, MultiplyAdds int }

// Counts is what one block issued.
type Counts struct {
	Tally
	// Loop is the part between the second and the last time at the barrier that is passed most
	// often. In a tiled product that is the loop over the tiles, with the loads that fill them.
	Loop     Tally
	Longest  int // the most instructions of any one warp
	Barriers int
}

type block struct {
	launch   *Launch
	position [3]int
	banks    [5][]byte
	private  Memory // shared and local
}

// mostInstructions stops a block that would never end.
const mostInstructions = 50_000_000

// constants lays out bank 0 as the driver does.
func (l *Launch) constants() []byte {
	const windows, stack, parameters = 0x18, 0x28, 0x210
	bank := make([]byte, parameters)
	for i := range 3 {
		binary.LittleEndian.PutUint32(bank[4*i:], uint32(l.Block[i]))
		binary.LittleEndian.PutUint32(bank[12+4*i:], uint32(l.Grid[i]))
	}
	binary.LittleEndian.PutUint64(bank[windows:], sharedWindow)
	binary.LittleEndian.PutUint64(bank[windows+8:], localWindow)
	binary.LittleEndian.PutUint32(bank[stack:], localBytes)
	for _, word := range l.Args {
		bank = binary.LittleEndian.AppendUint64(bank, word)
	}
	return bank
}

func (l *Launch) warps(index int) []warp {
	b := &block{launch: l, position: [3]int{index % l.Grid[0], index / l.Grid[0] % l.Grid[1], index / l.Grid[0] / l.Grid[1]}}
	b.banks[0], b.banks[2] = l.constants(), l.Kernel.Constants
	threads := l.Block[0] * l.Block[1] * l.Block[2]
	warps := make([]warp, (threads+warpLanes-1)/warpLanes)
	for thread := range threads {
		w := &warps[thread/warpLanes]
		w.lanes, w.live = append(w.lanes, lane{block: b, thread: thread}), w.live<<1|1
	}
	return warps
}

// Run runs one block. They are numbered along x first.
func (l *Launch) Run(index int) (c Counts, err error) {
	code, at := l.Kernel.code, 0
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("at %#x, %s: %v", at*instructionBytes, code[at].text, cause)
		}
	}()
	passes := map[int][]Tally{} // of each barrier
	for warps, running := l.warps(index), true; running; {
		running = false
		barrier := 0
		for i := range warps {
			w := &warps[i]
			for next, group := w.ready(code); group != 0; next, group = w.ready(code) {
				for at = next; ; at++ {
					w.issue(&code[at], group)
					if c.add(&code[at]); group != w.live || code[at].steers || code[at+1].steers {
						break
					}
				}
			}
			if w.waiting != w.live {
				fail("some lanes wait for others that do not come")
			}
			if w.live != 0 {
				running, barrier = true, at
			}
			w.waiting, c.Longest = 0, max(c.Longest, w.issued)
		}
		if running {
			c.Barriers++
			passes[barrier] = append(passes[barrier], c.Tally)
		}
	}
	c.Loop = loopOf(passes, len(code))
	return c, nil
}

func (t *Tally) add(in *instruction) {
	if t.All++; t.All > mostInstructions {
		fail("the block does not end")
	}
	if in.name == "FFMA" || in.name == "DFMA" {
		t.MultiplyAdds++
	}
}

func loopOf(passes map[int][]Tally, instructions int) Tally {
	most := make([]Tally, 2)
	for barrier := range instructions {
		if len(passes[barrier]) > len(most) {
			most = passes[barrier]
		}
	}
	first, last := most[1], most[len(most)-1]
	return Tally{last.All - first.All, last.MultiplyAdds - first.MultiplyAdds}
}

package sass

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// run gives 64 threads a program that has a thread's number in R0, and returns their R5.
func run(t *testing.T, program string) (results [64]uint32, c Counts, err error) {
	var listing strings.Builder
	for i, line := range strings.Split("S2R R0, SR_TID.X;"+program+";LDC.64 R2, c[0x0][0x210];IMAD.WIDE R2, R0, 0x4, R2;STG.E desc[UR4][R2.64], R5;EXIT", ";") {
		if line = strings.TrimSpace(line); !strings.HasSuffix(line, ":") {
			line = fmt.Sprintf("/*%04x*/ %s ;", i, line)
		}
		listing.WriteString(line + "\n")
	}
	k, err := Parse(listing.String())
	require.NoError(t, err)
	l := Launch{k, [3]int{1, 1, 1}, [3]int{len(results), 1, 1}, []uint64{pageBytes}, &Memory{}}
	c, err = l.Run(0)
	for i := range results {
		results[i] = binary.LittleEndian.Uint32(l.Memory.At(uint64(pageBytes + 4*i)))
	}
	return results, c, err
}

const frame = 5 // instructions that run adds

func TestRunCountsBothWaysOfAWarpThatParts(t *testing.T) {
	got, c, err := run(t, "ISETP.LT.AND P0, PT, R0, 0x3, PT; BSSY B0, `(.L_2); @P0 BRA `(.L_1); MOV R5, 0x7; BRA `(.L_2); .L_1:; MOV R5, 0x9; .L_2:; BSYNC B0")
	require.NoError(t, err)
	assert.Equal(t, []uint32{9, 7, 7}, []uint32{got[2], got[3], got[40]})
	assert.Equal(t, Counts{Tally: Tally{All: 2*frame + 7 + 6}, Longest: frame + 7}, c)
}

func TestRunCountsTheLoopBetweenItsBarriers(t *testing.T) {
	got, c, err := run(t, `.L_1:; FFMA R5, R5, 2, 1; FFMA R6, R5, R5, RZ; BAR.SYNC 0x0;
		VIADD R1, R1, 0x1; ISETP.NE.AND P0, PT, R1, 0x4, PT; @P0 BRA `+"`(.L_1); F2I.TRUNC.NTZ R5, R5")
	require.NoError(t, err)
	assert.EqualValues(t, 15, got[63])
	assert.Equal(t, Tally{All: 2 * 2 * 6, MultiplyAdds: 2 * 2 * 2}, c.Loop)
	assert.Equal(t, 4, c.Barriers)
}

func TestRunComputes(t *testing.T) {
	for program, want := range map[string]uint32{ // in thread 33
		"IADD3 R4, P0, R0, -0x1, RZ; IADD3.X R5, RZ, 0x6, RZ, P0, !PT":                     7,
		"IADD3 R4, P0, R0, -RZ, RZ; IMAD.X R5, RZ, 0x1, ~RZ, P0":                           0,
		"MOV R1, -0x2; LEA.HI.X.SX32 R5, R1, 0x9, 0x2, !PT":                                8,
		"MOV R1, -0x40; SHF.R.S32.HI R5, RZ, 0x4, R1":                                      1<<32 - 4,
		"LOP3.LUT R5, R0, 0x30, RZ, 0x3c, !PT":                                             17,
		"PRMT R5, R0, 0x440, RZ":                                                           33<<24 | 33,
		"HFMA2.MMA R5, -RZ, RZ, 1.875, 5.9604644775390625e-08":                             0x3f800001,
		"MOV R1, 0x1000001; I2F.RP R1, R1; F2I.TRUNC.NTZ R5, R1":                           0x1000002,
		"SHFL.DOWN PT, R5, R0, 0x2, 0x1f":                                                  35,
		"SHFL.UP PT, R5, R0, 0x2, RZ":                                                      33,
		"ISETP.GT.AND P1, PT, R0, 0x3c, PT; VOTE.ANY R5, PT, P1":                           7 << 29,
		"IMAD.SHL.U32 R1, R0, 0x4, RZ; STS [R1], R0; BAR.SYNC 0x0; LDS R5, [R1+0x8]":       35,
		"FSETP.GEU.AND P0, PT, RZ, +QNAN , PT; SEL R5, R0, 0x1, P0; @!P0 MOV R5, 0x2; NOP": 33,
	} {
		got, _, err := run(t, program)
		require.NoError(t, err, program)
		assert.Equal(t, want, got[33], program)
	}
}

func TestRunRefusesWhatItCannotModel(t *testing.T) {
	for program, want := range map[string]string{"TEX R5, R0": "TEX R5, R0: unknown instruction", "LDS.64 R4, [R0]": "not aligned"} {
		_, _, err := run(t, program)
		assert.ErrorContains(t, err, want)
	}
}

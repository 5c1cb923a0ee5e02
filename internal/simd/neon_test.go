package simd_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/arch/arm64/arm64asm"
)

// sources returns the assembly of every package in an instruction set, by file name.
func sources(t *testing.T, set string) map[string]string {
	paths, err := filepath.Glob(filepath.Join(set, "*", "*.s"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	all := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		all[filepath.Base(path)] = string(text)
	}
	return all
}

var registerRange = regexp.MustCompile(`v(\d+)(\.\w+)-v(\d+)\.\w+`)

// plain removes spaces, and spells out a range of registers.
func plain(mnemonic string) string {
	return registerRange.ReplaceAllStringFunc(strings.Join(strings.Fields(mnemonic), ""), func(text string) string {
		parts := registerRange.FindStringSubmatch(text)
		first, _ := strconv.Atoi(parts[1])
		last, _ := strconv.Atoi(parts[3])
		var list []string
		for n := first; n <= last; n++ {
			list = append(list, fmt.Sprint("v", n, parts[2]))
		}
		return strings.Join(list, ",")
	})
}

// checkWord returns an error unless a line is a word and the mnemonic that it decodes to.
func checkWord(line string) error {
	var word uint32
	number, mnemonic, _ := strings.Cut(line, "//")
	if _, err := fmt.Sscanf(number, " WORD $0x%x", &word); err != nil {
		return err
	}
	instruction, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, word))
	if err != nil {
		return err
	}
	if decoded := arm64asm.GNUSyntax(instruction); plain(decoded) != plain(mnemonic) {
		return fmt.Errorf("the word is %s", decoded)
	}
	return nil
}

func TestWordsEqualTheirMnemonics(t *testing.T) {
	for name, text := range sources(t, "neon") {
		words := 0
		for line := range strings.Lines(text) {
			if strings.Contains(line, "WORD") {
				require.NoError(t, checkWord(line), "%s: %s", name, line)
				words++
			}
		}
		assert.NotZero(t, words, name)
	}
}

func TestWordCheckFindsAnyWrongBit(t *testing.T) {
	const word, line = 0x4e22cc20, "\tWORD $0x%08x // fmla v0.4s, v1.4s, v2.4s\n"
	require.NoError(t, checkWord(fmt.Sprintf(line, word)))
	for bit := range 32 {
		assert.Error(t, checkWord(fmt.Sprintf(line, uint32(word)^1<<bit)), "bit %d", bit)
	}
}

// R18 is free on Linux, so no test under emulation would miss it, but macOS and Windows
// overwrite it at any time. Go keeps R27 to R30.
func TestAssemblyLeavesReservedRegistersAlone(t *testing.T) {
	reserved := regexp.MustCompile(`\b([Rxw](18|2[7-9]|3[01])|R18_PLATFORM|g|LR|RSP|sp)\b`)
	for name, text := range sources(t, "neon") {
		assert.Empty(t, reserved.FindAllString(text, 10), name)
	}
}

// A fused multiply-add would change an IoU, and with it the boxes that are kept.
func TestNMSAssemblyFusesNothing(t *testing.T) {
	text := sources(t, "neon")["nms_arm64.s"]
	require.Contains(t, text, "fmul")
	assert.Empty(t, regexp.MustCompile(`(?i)\bv?fn?m(la|ls|add|sub)`).FindAllString(text, 10))
}

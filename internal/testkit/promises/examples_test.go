package promises

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../../.."

var examples = []string{"detector", "detector-train", "patches", "stn", "warp"}

// programs is the folder of the built examples.
var programs string

func TestMain(m *testing.M) {
	defer func() { _ = os.RemoveAll(programs) }()
	m.Run()
}

var buildExamples = sync.OnceValue(func() (err error) {
	if programs, err = os.MkdirTemp("", "examples"); err != nil {
		return err
	}
	// The go command reuses a test's result until a file that the test itself looked at changes.
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "out"):
			return filepath.SkipDir
		case strings.HasSuffix(path, ".go"):
			_, err = os.Stat(path)
		}
		return err
	})
	if err != nil {
		return err
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", programs)
	for _, name := range examples {
		build.Args = append(build.Args, root+"/examples/"+name)
	}
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// run runs an example in a folder of testdata, and returns what it printed.
func run(t *testing.T, dir, example string, args ...string) string {
	t.Helper()
	require.NoError(t, buildExamples())
	cmd := exec.Command(filepath.Join(programs, example), args...)
	cmd.Dir = filepath.Join("testdata", dir)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s %v\n%s", example, args, out)
	return string(out)
}

// An option is what a command line depends on in a flag.
type option struct {
	TakesValue bool
	Default    string // empty for a zero value, or one that the help describes in words
}

var (
	flagHelp     = regexp.MustCompile(`(?m)^  -(\S+)( \S+)?\s+(.*(?:\n    \t.*)*)`)
	givenDefault = regexp.MustCompile(`\(default ("[^"]*"|[^\s()]+)\)$`)
)

func optionsIn(help string) map[string]option {
	options := map[string]option{}
	for _, m := range flagHelp.FindAllStringSubmatch(strings.ReplaceAll(help, "\r", ""), -1) {
		o := option{TakesValue: m[2] != ""}
		if d := givenDefault.FindStringSubmatch(m[3]); d != nil {
			o.Default = strings.ReplaceAll(strings.Trim(d[1], `"`), `\\`, "/")
		}
		options[m[1]] = o
	}
	return options
}

func TestFlagsStayWithTheirDefaults(t *testing.T) {
	for _, example := range examples {
		help, err := os.ReadFile(filepath.Join("testdata", "help", example+".txt"))
		require.NoError(t, err)
		promised, now := optionsIn(string(help)), optionsIn(run(t, "", example, "-h"))
		require.Len(t, promised, strings.Count(string(help), "\n  -"))
		for name, want := range promised {
			if got, ok := now[name]; assert.True(t, ok, "%s has lost -%s", example, name) {
				assert.Equal(t, want, got, "%s -%s", example, name)
			}
		}
	}
}

func TestFlagsKeepTheirChoices(t *testing.T) {
	// Each value is checked as it is parsed, before -h ends the run.
	args := strings.Fields("-mode bilinear -mode nearest -mode bicubic -padding zeros -padding border -padding reflection -padding wrap -h")
	run(t, "", "warp", args...)
	run(t, "", "patches", args...)
}

//go:build install

package install

import (
	"bytes"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	module                 = "github.com/gorgonia-spatial/spatial"
	gitVersion, zipVersion = "v0.1.0", "v0.2.0"
)

// shortRuns has the arguments of the examples whose default run takes minutes, or
// nil for one that needs the user's data.
var shortRuns = map[string][]string{"stn": {"-steps", "20"}, "tutorial": {"-steps", "20"}, "detector-train": nil, "infer": nil}

// A shell runs commands in one folder, with additions to the environment.
type shell struct {
	dir string
	env []string
}

func (s shell) in(dir string, env ...string) shell { return shell{dir, slices.Concat(s.env, env)} }

func (s shell) run(t *testing.T, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stderr = s.dir, &stderr
	cmd.Env = append(cmd.Environ(), s.env...)
	out, err := cmd.Output()
	require.NoError(t, err, "%v\n%s%s", cmd, out, &stderr)
	return strings.TrimSpace(string(out))
}

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
}

// publish makes a tagged repository and a module proxy's folder from the last commit.
func publish(t *testing.T) (repository, proxy string) {
	repository, proxy = t.TempDir(), t.TempDir()
	checkout, published := shell{dir: "../../.."}, shell{dir: repository}
	archive := filepath.Join(t.TempDir(), "source.tar")
	checkout.run(t, "git", "archive", "-o", archive, "HEAD")
	published.run(t, "tar", "-xf", archive)
	published = published.in(repository, "GIT_CONFIG_GLOBAL="+os.DevNull)
	published.run(t, "git", "init", "-q")
	published.run(t, "git", "add", "-f", ".")
	published.run(t, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-qm", "Release")
	published.run(t, "git", "tag", gitVersion)

	versions := filepath.Join(proxy, module, "@v")
	write(t, filepath.Join(versions, "list"), zipVersion)
	write(t, filepath.Join(versions, zipVersion+".info"), `{"Version": "`+zipVersion+`"}`)
	write(t, filepath.Join(versions, zipVersion+".mod"), published.run(t, "git", "show", "HEAD:go.mod")+"\n")
	zip := []string{"archive", "--prefix", module + "@" + zipVersion + "/", "-o", filepath.Join(versions, zipVersion+".zip"), "HEAD", "."}
	for _, nested := range strings.Fields(published.run(t, "git", "ls-files", "*/go.mod")) {
		zip = append(zip, ":!"+path.Dir(nested)) // a module's zip holds no other module
	}
	published.run(t, "git", zip...)
	return repository, proxy
}

func TestInstall(t *testing.T) {
	repository, proxy := publish(t)
	goEnv := func(name string) string { return shell{}.run(t, "go", "env", name) }
	// The new user's module cache is empty. Ours serves as a proxy, to save downloads.
	proxies := "file://" + filepath.Join(goEnv("GOMODCACHE"), "cache", "download") + "," + goEnv("GOPROXY")
	user := shell{env: []string{
		"CGO_ENABLED=0", "ASSUME_NO_MOVING_GC_UNSAFE_RISK_IT_WITH=", "GOWORK=off", "GOFLAGS=-modcacherw " + goEnv("GOFLAGS"),
		"GOMODCACHE=" + t.TempDir(), "GONOSUMDB=" + module,
	}}
	byGit := user.in("", "GOPROXY="+proxies, "GONOPROXY="+module, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	byZip := user.in("", "GOPROXY=file://"+proxy+","+proxies, "GONOPROXY=none")

	t.Run("git", func(t *testing.T) { useAsLibrary(t, byGit, repository, "get", module+"@"+gitVersion) })
	t.Run("zip", func(t *testing.T) { useAsLibrary(t, byZip, repository, "get", module+"@"+zipVersion) })
	t.Run("clone", func(t *testing.T) {
		useAsLibrary(t, byZip, repository, "mod", "edit", "-replace", module+"="+repository)
	})
	t.Run("examples", func(t *testing.T) { installExamples(t, byZip, repository) })
}

// firstProgram matches the README's first Go block, and its output if the next block is text.
var firstProgram = regexp.MustCompile("(?s)```go\n(.*?)```(?:(?:[^`]|`[^`])*```text\n(.*?)```)?")

// useAsLibrary runs that program in a new module, which gets ours by the given go command.
func useAsLibrary(t *testing.T, user shell, repository string, get ...string) {
	readme, err := os.ReadFile(filepath.Join(repository, "README.md"))
	require.NoError(t, err)
	blocks := firstProgram.FindStringSubmatch(string(readme))
	require.NotNil(t, blocks, "the README has a Go block")

	user = user.in(t.TempDir())
	write(t, filepath.Join(user.dir, "main.go"), blocks[1])
	// Whatever the README imports, Gorgonia must start without its panic.
	write(t, filepath.Join(user.dir, "graph", "main.go"), "package main\nimport _ \""+module+"/ops\"\nfunc main() {}\n")
	user.run(t, "go", "mod", "init", "newcomer")
	user.run(t, "go", get...)
	user.run(t, "go", "mod", "tidy")
	user.run(t, "go", "run", "./graph")
	if output := user.run(t, "go", "run", "."); blocks[2] != "" {
		assert.Equal(t, strings.TrimSpace(blocks[2]), output)
	}

	assert.NotContains(t, user.run(t, "go", "list", "-deps", module+"/kernels", module+"/transform", module+"/imageview"), "gorgonia.org")
	core := user.run(t, "go", "list", "-deps", module+"/kernels", module+"/ops", module+"/imageview")
	assert.NotRegexp(t, `(?m)^image/(png|jpeg|gif)$|x/image|imagemeta|gobmp|renameio|/imageview/`, core)
	assert.NotRegexp(t, `(?m)testify|rapid|progressbar|gonum.org/v1/plot|x/image|gorgonia.org/cu$`, user.run(t, "go", "list", "-deps", module+"/ops"))
}

func installExamples(t *testing.T, user shell, repository string) {
	mains, err := filepath.Glob(filepath.Join(repository, "examples", "*", "main.go"))
	require.NoError(t, err)
	require.NotEmpty(t, mains)
	bin := t.TempDir()
	for _, main := range mains {
		name := filepath.Base(filepath.Dir(main))
		t.Run(name, func(t *testing.T) {
			elsewhere, program := user.in(t.TempDir(), "GOBIN="+bin), filepath.Join(bin, name)
			elsewhere.run(t, "go", "install", module+"/examples/"+name+"@"+zipVersion)
			elsewhere.run(t, program, "-h")
			if args, listed := shortRuns[name]; args != nil || !listed {
				elsewhere.run(t, program, args...)
				assert.DirExists(t, filepath.Join(elsewhere.dir, "out", name))
			}
		})
	}
}

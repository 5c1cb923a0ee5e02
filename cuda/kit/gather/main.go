// Gather makes examples/stn and the tests that use a GPU part of one program, which is far smaller and
// quicker to link than a test binary for each package. It writes FOLDER/overlay.json, for "go build -overlay".
// In that, each package's tests are the ordinary files of a package below it. Run it from the root.
package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const module = "github.com/gorgonia-spatial/spatial/"

// An overlay maps the files that the build sees to those that hold their text.
type overlay struct {
	Replace map[string]string
	folder  string
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("Usage: gather FOLDER PACKAGE...")
	}
	o, suites := overlay{map[string]string{}, os.Args[1]}, ""
	o.addProgram("examples/stn")
	text := fmt.Sprintf("package main\nimport stn %q\n", module+"examples/stn/kitmain")
	for i, dir := range os.Args[2:] {
		dir = filepath.Clean(dir)
		o.addTests(dir)
		text += fmt.Sprintf("import p%d %q\n", i, module+dir+"/kittests")
		suites += fmt.Sprintf("suites[%q] = p%d.KitTests\n", dir, i)
	}
	o.write("cuda/kit/suites.go", text+"func init() {\nstnMain = stn.Main\n"+suites+"}\n")
	check(os.WriteFile(filepath.Join(o.folder, "overlay.json"), must(json.Marshal(o)), 0o600))
}

// addProgram makes a library of a main package.
func (o overlay) addProgram(dir string) {
	for _, name := range must(build.ImportDir(dir, 0)).GoFiles {
		text := string(must(os.ReadFile(filepath.Join(dir, name))))
		o.write(filepath.Join(dir, "kitmain", name), strings.Replace(text, "package main\n", "package kitmain\n", 1))
	}
	o.write(filepath.Join(dir, "kitmain", "kit.go"), "package kitmain\nvar Main = main\n")
}

// addTests takes a package's external tests if they use the GPU, and otherwise the package with its own.
func (o overlay) addTests(dir string) {
	p := must(build.ImportDir(dir, 0))
	names := slices.Concat(p.GoFiles, p.TestGoFiles)
	if slices.Contains(p.XTestImports, module+"internal/testkit/gputest") {
		names = p.XTestGoFiles
		if slices.Contains(p.TestGoFiles, "export_test.go") {
			o.Replace[filepath.Join(dir, "export_kit.go")] = filepath.Join(dir, "export_test.go")
		}
	}
	var files []*ast.File
	for _, name := range names {
		path := filepath.Join(dir, name)
		o.Replace[filepath.Join(dir, "kittests", name+".go")] = path
		files = append(files, must(parser.ParseFile(token.NewFileSet(), path, nil, 0)))
	}
	text := "package " + files[0].Name.Name + "\nimport \"testing\"\nvar KitTests = []testing.InternalTest{\n"
	for _, name := range usersOf("gputest", files) {
		if strings.HasPrefix(name, "Test") {
			text += fmt.Sprintf("{Name: %q, F: %[1]s},\n", name)
		}
	}
	o.write(filepath.Join(dir, "kittests", "kit.go"), text+"}\n")
}

// usersOf returns a name, and those of the functions that mention it or, in turn, each other.
func usersOf(name string, files []*ast.File) []string {
	mentioners := map[string][]string{}
	for _, file := range files {
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok {
				for node := range ast.Preorder(f) {
					if word, ok := node.(*ast.Ident); ok {
						mentioners[word.Name] = append(mentioners[word.Name], f.Name.Name)
					}
				}
			}
		}
	}
	users := []string{name}
	for i := 0; i < len(users); i++ {
		for _, user := range mentioners[users[i]] {
			if !slices.Contains(users, user) {
				users = append(users, user)
			}
		}
	}
	return users
}

func (o overlay) write(path, text string) {
	o.Replace[path] = filepath.Join(o.folder, fmt.Sprint(len(o.Replace), ".go"))
	check(os.WriteFile(o.Replace[path], []byte(text), 0o600))
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

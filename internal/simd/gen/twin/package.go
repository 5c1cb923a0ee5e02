// Package twin is what the generator does for any instruction set: it reads the Go
// loops, and writes the tables that replace them with their twins.
//
// A twin takes its name, signature and documentation from its loop, so the three
// cannot drift apart.
package twin

import (
	"go/ast"
	"go/build"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path"
	"strings"
)

const (
	module = "github.com/gorgonia-spatial/spatial"
	root   = "../../.." // of that module, from the generator's folder
)

// What is known of all the packages read so far.
var (
	Files     = token.NewFileSet()
	Info      = &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	Functions = map[types.Object]*ast.FuncDecl{}

	packages = map[string]*types.Package{"unsafe": types.Unsafe}
)

// Must stops the generator at an error.
func Must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A reader reads the module's packages. It ignores errors, since a package does not
// compile until its tables are written, and loops need no package from outside but math.
type reader struct{}

func (reader) Import(name string) (*types.Package, error) {
	dir, isRead := strings.CutPrefix(name, module)
	if dir = root + dir; name == "math" {
		dir, isRead = strings.TrimSpace(string(Must(exec.Command("go", "list", "-f", "{{.Dir}}", name).Output()))), true
	}
	if p, ok := packages[name]; ok {
		return p, nil
	} else if !isRead {
		return nil, os.ErrNotExist
	}
	portable := build.Default
	portable.BuildTags = []string{"purego"}
	var files []*ast.File
	for _, file := range Must(portable.ImportDir(dir, 0)).GoFiles {
		files = append(files, Must(parser.ParseFile(Files, path.Join(dir, file), nil, parser.ParseComments)))
	}
	packages[name], _ = (&types.Config{Importer: reader{}, Error: func(error) {}}).Check(name, Files, files, Info)
	for _, file := range files {
		for _, d := range file.Decls {
			if f, ok := d.(*ast.FuncDecl); ok && f.Body != nil {
				Functions[Info.Defs[f.Name]] = f
			}
		}
	}
	return packages[name], nil
}

// A Package is the name of a package of loops, which is a folder of internal/cpu.
type Package string

// The packages that have twins which are written by hand.
const (
	Array     Package = "array"
	Layers    Package = "layers"
	Linalg    Package = "linalg"
	Loop      Package = "loop"
	NMS       Package = "nms"
	Picture   Package = "picture"
	RoI       Package = "roi"
	Separable Package = "separable"
	Weighted  Package = "weighted"
)

// Scope returns what the package declares.
func (p Package) Scope() *types.Scope {
	return Must(reader{}.Import(module + "/internal/cpu/" + string(p))).Scope()
}

// Lookup stops the generator if the package does not declare a name.
func (p Package) Lookup(name string) types.Object {
	object := p.Scope().Lookup(name)
	if object == nil {
		log.Fatalf("package %s has no %s", p, name)
	}
	return object
}

// Float returns one of the package's constants.
func (p Package) Float(name string) float64 {
	x, _ := constant.Float64Val(p.Lookup(name).(*types.Const).Val())
	return x
}

// Int is Float for a whole number.
func (p Package) Int(name string) int { return int(p.Float(name)) }

func source(from, to token.Pos) string {
	file := Files.File(from)
	return string(Must(os.ReadFile(file.Name()))[file.Offset(from):file.Offset(to)])
}

// Package twin is what the generator does for any instruction set: it reads the Go
// loops, and writes the tables that replace them with their twins.
//
// A twin takes its name, signature and documentation from its loop, so the three
// cannot drift apart.
package twin

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const (
	module = "github.com/gorgonia-spatial/spatial"
	root   = "../../.." // of that module, from the generator's folder
)

// A Package is a Go package of loops. Its variables single and double point to
// structs with a field for each loop, under the loop's name with a capital. A package
// whose loops have no type parameter has only single.
type Package struct {
	Name string

	dir      string // from the module's root
	assembly string // the folder that has a folder for each instruction set
	flag     string // a variable that a table sets when it is used, if any
	// aliases spell out the package's types, which the assembly's package cannot name.
	aliases   *strings.Replacer
	functions map[string]function
	constants map[string]string
	structs   map[string]string // the aliases of struct types, by how a signature names them
}

type function struct{ signature, source string }

// The packages of loops.
var (
	Loop = read("internal/cpu/loop", "internal/simd", "HasAssembly", "Row[T]", "[Pitch]T")
	NMS  = read("internal/cpu/nms", "internal/simd", "", "]item", "]uint64", "Format[T]", "[3]T", "node[T]", "[5][fanOut]T",
		"solid[T]", "[solidFields]T", "block[T]", "[solidFields][fanOut]T")
	RoI     = read("internal/cpu/roi", "internal/simd", "")
	Smooth  = read("internal/cpu/smooth", "internal/simd", "")
	Picture = read("internal/cpu/picture", "internal/simd", "")
	Second  = read("internal/cpu/second", "internal/simd/second", "")
	Linalg  = read("internal/cpu/linalg", "internal/simd/linalg", "")
	NN      = read("internal/cpu/layers", "internal/simd/layers", "")

	Separable = read("internal/cpu/separable", "internal/simd", "HasAssembly", "]group", "]struct{Start [lanes]uint32; Terms int}",
		"]term", "]struct{Shuffle [vectorBytes]uint8; Weight [lanes]uint32; Window [2]uint32}")
)

// Must stops the generator at an error.
func Must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func read(dir, assembly, flag string, aliases ...string) *Package {
	p := &Package{path.Base(dir), dir, assembly, flag, strings.NewReplacer(aliases...), map[string]function{}, map[string]string{}, map[string]string{}}
	for _, name := range Must(filepath.Glob(filepath.Join(root, dir, "*.go"))) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		source := string(Must(os.ReadFile(name)))
		file := Must(parser.ParseFile(token.NewFileSet(), name, source, 0))
		text := func(from, to token.Pos) string { return source[from-file.FileStart : to-file.FileStart] }
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.FuncDecl:
				if n.Recv == nil {
					p.functions[n.Name.Name] = function{"func" + text(n.Type.Params.Pos(), n.Type.End()), text(n.Pos(), n.End())}
				}
				return false
			case *ast.TypeSpec:
				if fields, ok := n.Type.(*ast.StructType); ok && n.Assign.IsValid() {
					p.addStruct(n, fields)
				}
			case *ast.ValueSpec:
				if len(n.Values) == 1 {
					p.constants[n.Names[0].Name] = text(n.Values[0].Pos(), n.Values[0].End())
				}
			}
			return true
		})
	}
	return p
}

func (p *Package) addStruct(alias *ast.TypeSpec, fields *ast.StructType) {
	name := alias.Name.Name
	if alias.TypeParams != nil {
		name += "[T]"
	}
	p.structs[name] = types.ExprString(fields)
}

var typeName = regexp.MustCompile(`\b[A-Z]\w+(\[T\])?`)

// spellStructs replaces each alias of a struct type by that type.
func (p *Package) spellStructs(text string) string {
	return typeName.ReplaceAllStringFunc(text, func(name string) string {
		if fields, ok := p.structs[name]; ok {
			return p.spellStructs(fields)
		}
		return name
	})
}

// Int returns a constant that the package gives as a plain number.
func (p *Package) Int(name string) int { return Must(strconv.Atoi(p.constants[name])) }

// Float is Int for a fraction.
func (p *Package) Float(name string) float64 { return Must(strconv.ParseFloat(p.constants[name], 64)) }

// AssemblyFile returns the path, less its extension, of the package's twins in an instruction set.
func (p *Package) AssemblyFile(set InstructionSet) string {
	return path.Join(root, p.assembly, set.Name, p.Name+"_"+set.Arch)
}

// A Routine is the declaration of a twin.
type Routine struct {
	Name, Signature string
	Doc             []string
	// Bits is the size of T, which ends the name; or 0, if the loop is the same for both types.
	Bits  int
	field string
}

var typeParameter, namedLength = regexp.MustCompile(`\bT\b`), regexp.MustCompile(`\[[A-Za-z]\w*\]`)

// Routine declares the twin of a loop, with T a float of that many bits.
func (p *Package) Routine(loop string, bits int) Routine {
	f, ok := p.functions[loop]
	if !ok {
		log.Fatalf("package %s has no function %s", p.Name, loop)
	}
	r := Routine{field: strings.ToUpper(loop[:1]) + loop[1:]}
	r.Name = r.field
	if typeParameter.MatchString(f.signature) {
		r.Name, r.Bits = r.field+strconv.Itoa(bits), bits
	}
	r.Signature = typeParameter.ReplaceAllString(p.aliases.Replace(p.spellStructs(f.signature)), "float"+strconv.Itoa(bits))
	r.Signature = namedLength.ReplaceAllStringFunc(r.Signature, func(length string) string {
		return "[" + strconv.Itoa(p.Int(strings.Trim(length, "[]"))) + "]"
	})
	r.Doc = strings.Split(r.Name+" equals this function of package "+p.Name+":\n\n\t"+strings.ReplaceAll(f.source, "\n", "\n\t"), "\n")
	return r
}

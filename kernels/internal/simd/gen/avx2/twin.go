package avx2

import (
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// twins are the sources of one Go package's functions and constants, by name.
type twins struct {
	name      string
	functions map[string]twin
	constants map[string]string
}

type twin struct{ doc, signature, source string }

var loops = readTwins("../../loop")

// pitch is the length of a row.
var pitch = must(strconv.Atoi(loops.constants["Pitch"]))

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func readTwins(dir string) twins {
	t := twins{filepath.Base(dir), map[string]twin{}, map[string]string{}}
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.go"))) {
		source := string(must(os.ReadFile(path)))
		file := must(parser.ParseFile(token.NewFileSet(), path, source, parser.ParseComments))
		text := func(from, to token.Pos) string { return source[from-file.FileStart : to-file.FileStart] }
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.FuncDecl:
				t.functions[n.Name.Name] = twin{n.Doc.Text(), "func" + text(n.Type.Params.Pos(), n.Type.End()), text(n.Pos(), n.End())}
				return false
			case *ast.ValueSpec:
				if len(n.Values) == 1 {
					t.constants[n.Names[0].Name] = text(n.Values[0].Pos(), n.Values[0].End())
				}
			}
			return true
		})
	}
	return t
}

var rowType, typeParameter = regexp.MustCompile(`Row\[(\w+)\]`), regexp.MustCompile(`\bT\b`)

// routine emits the twin of a Go function, with T set to v's type. A generic
// twin is emitted for each type, with its size in bits after its name.
func (t twins) routine(v vector, name string, body func()) {
	twin, ok := t.functions[name]
	if !ok {
		log.Fatalf("package %s has no function %s", t.name, name)
	}
	exported := strings.ToUpper(name[:1]) + name[1:]
	if typeParameter.MatchString(twin.signature) {
		exported += strconv.Itoa(8 * v.size)
	} else if v != single {
		return
	}
	signature := rowType.ReplaceAllString(twin.signature, "["+strconv.Itoa(pitch)+"]$1")
	build.TEXT(exported, build.NOSPLIT, typeParameter.ReplaceAllString(signature, v.name))
	doc := exported + " equals this function of package " + t.name + ":\n\n\t" + strings.ReplaceAll(twin.source, "\n", "\n\t")
	build.Doc(strings.Split(doc, "\n")...)
	build.Pragma("noescape")
	body()
	build.VZEROUPPER()
	build.RET()
}

// integer loads an int argument.
func integer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// base loads the address of a slice argument.
func base(name string) reg.Register { return build.Load(build.Param(name).Base(), build.GP64()) }

// length loads the length of a slice argument.
func length(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }

// argument returns the place of a scalar argument.
func argument(name string) operand.Mem { return must(build.Param(name).Resolve()).Addr }

package twin

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"
)

// A Routine is the declaration of a twin.
type Routine struct {
	Name      string // ends in the bits of T, if the loop has that type parameter
	Signature string
	Doc       []string
	Size      int // of T in bytes, or 0 if the loop is the same for both types

	loop *ast.FuncDecl
}

func newRoutine(p Package, loop string, size int) Routine {
	r := Routine{loop: Functions[p.Lookup(loop)]}
	if r.Name = r.field(); r.loop.Type.TypeParams != nil {
		r.Name, r.Size = fmt.Sprint(r.Name, 8*size), size
	}
	signature := p.Lookup(loop).Type().(*types.Signature)
	r.Signature = "func" + r.spell(signature.Params()) + " " + r.spell(signature.Results())
	text := strings.ReplaceAll(source(r.loop.Pos(), r.loop.End()), "\n", "\n\t")
	r.Doc = strings.Split(fmt.Sprintf("%s equals this function of package %s:\n\n\t%s", r.Name, p, text), "\n")
	return r
}

// field names the loop in its package's set.
func (r Routine) field() string {
	return strings.ToUpper(r.loop.Name.Name[:1]) + r.loop.Name.Name[1:]
}

// spell writes a type without T and the package's aliases, which the assembly's package cannot name.
func (r Routine) spell(t types.Type) string {
	var parts []string
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return fmt.Sprint("float", 8*r.Size)
	case *types.Pointer:
		return "*" + r.spell(t.Elem())
	case *types.Slice:
		return "[]" + r.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), r.spell(t.Elem()))
	case *types.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Name()+" "+r.spell(field.Type()))
		}
		return "struct{" + strings.Join(parts, "; ") + "}"
	case *types.Tuple:
		for variable := range t.Variables() {
			parts = append(parts, variable.Name()+" "+r.spell(variable.Type()))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	default:
		return t.String()
	}
}

// Parameter returns the type of a parameter.
func (r Routine) Parameter(name string) types.Type {
	return Info.Defs[r.loop.Name].(*types.Func).Scope().Lookup(name).Type()
}

// Sizes are the same on every architecture that has twins.
var Sizes = types.SizesFor("gc", "amd64")

// ElementSize returns the bytes of the numbers, or the structs, that a type holds or points to.
func (r Routine) ElementSize(t types.Type) int {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return r.Size
	case interface{ Elem() types.Type }:
		return r.ElementSize(t.Elem())
	}
	return int(Sizes.Sizeof(t))
}

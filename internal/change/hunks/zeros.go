package hunks

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"slices"
	"strings"
)

// zeroResults returns the zero values that Go's return statement at an offset could return, or "" if it cannot tell.
func (f *file) zeroResults(offset int) string {
	if f.goZeros == nil {
		f.goZeros = zerosByReturn(f.after.text)
	}
	return f.goZeros[offset]
}

func zerosByReturn(text string) map[int]string {
	const maxSize = 4 << 10 // of the text of a function's zeros, which each of its mutations repeats
	found := map[int]string{}
	tree, err := parser.ParseFile(gotoken.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return found
	}
	offset := func(position gotoken.Pos) int { return int(position - tree.FileStart) }
	zerosOf := func(function *ast.FuncType) string {
		count := function.Results.NumFields()
		if count == 0 || count*int(function.End()-function.Pos()) > maxSize {
			return ""
		}
		var zeros []string
		for _, result := range function.Results.List {
			zero := "*new(" + text[offset(result.Type.Pos()):offset(result.Type.End())] + ")"
			zeros = append(zeros, slices.Repeat([]string{zero}, max(1, len(result.Names)))...)
		}
		return strings.Join(zeros, ", ")
	}
	enclosing := []string{""} // the zeros for each node from the root down
	ast.Inspect(tree, func(node ast.Node) bool {
		zeros := enclosing[len(enclosing)-1]
		switch node := node.(type) {
		case nil:
			enclosing = enclosing[:len(enclosing)-1]
			return false
		case *ast.FuncDecl:
			zeros = zerosOf(node.Type)
		case *ast.FuncLit:
			zeros = zerosOf(node.Type)
		case *ast.ReturnStmt:
			found[offset(node.Pos())] = zeros
		}
		enclosing = append(enclosing, zeros)
		return true
	})
	return found
}

// Command mutate checks that a package's tests notice the loss of any one term from a condition.
//
//	go run ./internal/mutate ./watcher/internal/decide
//
// A term is an operand of && or ||, or one of several conditions in a case. The package is compiled once,
// with a switch around each term, and its tests run once for each switch. Nothing on disk is changed.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const variable = "REMOVED_TERM"

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: mutate PACKAGE-FOLDER")
		os.Exit(2)
	}
	if err := check(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func check(ctx context.Context, dir string) error {
	scratch, err := os.MkdirTemp("", "mutate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	tests := filepath.Join(scratch, "tests")
	terms, err := compile(ctx, dir, scratch, tests)
	if err != nil {
		return err
	}
	passes := func(removed int) bool {
		cmd := exec.CommandContext(ctx, tests, "-test.failfast", "-test.timeout", "1m")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), fmt.Sprint(variable, "=", removed))
		return cmd.Run() == nil
	}
	if !passes(-1) {
		return errors.New("the tests fail with every term in place")
	}
	unnoticed := 0
	for i, term := range terms {
		if passes(i) {
			fmt.Println(term)
			unnoticed++
		}
	}
	fmt.Printf("the tests noticed %d of %d terms removed\n", len(terms)-unnoticed, len(terms))
	if unnoticed > 0 {
		return errors.New("test each of those terms, or take it out")
	}
	return nil
}

// compile builds the tests over switched copies of the package's files, and describes each term.
func compile(ctx context.Context, dir, scratch, tests string) (terms []string, err error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		if sources[path], err = withSwitches(path, &terms); err != nil {
			return nil, err
		}
	}
	sources[filepath.Join(dir, "removed_term.go")] = fmt.Sprintf("package %s\nimport \"os\"\nvar removedTerm = os.Getenv(%q)\n", filepath.Base(dir), variable)

	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for path, source := range sources {
		overlay.Replace[path] = filepath.Join(scratch, filepath.Base(path))
		err = errors.Join(err, os.WriteFile(overlay.Replace[path], []byte(source), 0o600))
	}
	text, _ := json.Marshal(overlay) // strings always encode
	overlayFile := filepath.Join(scratch, "overlay.json")
	if err = errors.Join(err, os.WriteFile(overlayFile, text, 0o600)); err != nil {
		return nil, err
	}
	build := exec.CommandContext(ctx, "go", "test", "-c", "-vet=off", "-overlay", overlayFile, "-o", tests, dir)
	build.Stderr = os.Stderr
	return terms, build.Run()
}

func withSwitches(path string, terms *[]string) (string, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, 0)
	if err != nil {
		return "", err
	}
	inserts := map[int]string{}
	wrap := func(term ast.Expr, joinedBy token.Token) {
		// A chain's terms are its leaves.
		if chain, ok := term.(*ast.BinaryExpr); ok && chain.Op == joinedBy {
			return
		}
		start, end := files.Position(term.Pos()), files.Position(term.End())
		neutral := map[token.Token]string{token.LAND: `(removedTerm == "%d" || `, token.LOR: `(removedTerm != "%d" && `}[joinedBy]
		inserts[start.Offset] += fmt.Sprintf(neutral, len(*terms))
		inserts[end.Offset] += ")"
		*terms = append(*terms, fmt.Sprintf("%s:%d: %s", filepath.Base(path), start.Line, source[start.Offset:end.Offset]))
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.BinaryExpr:
			if n.Op == token.LAND || n.Op == token.LOR {
				wrap(n.X, n.Op)
				wrap(n.Y, n.Op)
			}
		case *ast.SwitchStmt:
			for _, clause := range n.Body.List {
				if conditions := clause.(*ast.CaseClause).List; n.Tag == nil && len(conditions) > 1 {
					for _, condition := range conditions {
						wrap(condition, token.LOR)
					}
				}
			}
		}
		return true
	})
	var switched strings.Builder
	for offset, b := range source {
		switched.WriteString(inserts[offset])
		switched.WriteByte(b)
	}
	return switched.String(), nil
}

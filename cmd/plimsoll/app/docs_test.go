package app

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"plimsoll.dev/plimsoll/scheduler/profile"
)

// codeBlock is a fenced block in the manual.
type codeBlock struct {
	place, text string
}

// documented returns the manual's blocks in one language, with continued lines joined.
// It changes to the top of the repository, where the manual's commands run.
func documented(t *testing.T, language string) []codeBlock {
	t.Helper()
	t.Chdir("../../..")
	pages, err := filepath.Glob("docs/*/*.md")
	if err != nil {
		t.Fatal(err)
	}
	pages = append(pages, "README.md")
	fenced := regexp.MustCompile("(?ms)^( *)```" + language + "\n(.*?)^ *```$")
	var blocks []codeBlock
	for _, page := range pages {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range fenced.FindAllSubmatchIndex(content, -1) {
			indent, text := string(content[match[2]:match[3]]), string(content[match[4]:match[5]])
			text = strings.ReplaceAll("\n"+text, "\n"+indent, "\n")[1:]
			line := bytes.Count(content[:match[0]], []byte("\n")) + 1
			blocks = append(blocks, codeBlock{fmt.Sprint(page, ":", line), strings.ReplaceAll(text, "\\\n", "")})
		}
	}
	return blocks
}

// needsCluster reports whether a command line reads a live cluster. The end-to-end tests cover those.
func needsCluster(args []string) bool {
	switch args[1] {
	case "why":
		return true
	case "explain":
		return !slices.Contains(args, "-f")
	case "simulate":
		return !slices.Contains(args, "--snapshot")
	}
	return false
}

// outputPattern matches documented output. An ellipsis stands for lines, or for part of a line, that the page leaves out.
func outputPattern(output string) *regexp.Regexp {
	pattern := regexp.MustCompile(`(?m)^(…|\\.\\.\\.)\n`).ReplaceAllLiteralString(regexp.QuoteMeta(strings.TrimSpace(output)+"\n"), `(?:.*\n)*`)
	return regexp.MustCompile(`\A` + strings.ReplaceAll(pattern, "…", ".*") + `\z`)
}

func TestDocumentedCommandsPrintTheDocumentedOutput(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	prompt, ran := regexp.MustCompile(`(?m)^\$ `), 0
	for _, block := range documented(t, "console") {
		for _, example := range prompt.Split(block.text, -1) {
			line, want, _ := strings.Cut(example, "\n")
			if !strings.HasPrefix(line, "plimsoll ") || needsCluster(strings.Fields(line)) {
				continue
			}
			ran++
			t.Run(block.place, func(t *testing.T) {
				var terminal bytes.Buffer
				runLine(t, line, "", &terminal, &terminal)
				if !outputPattern(want).Match(terminal.Bytes()) {
					t.Errorf("$ %s\n%s\nThe page has:\n%s", line, &terminal, want)
				}
			})
		}
	}
	if ran == 0 {
		t.Error("found no command to run")
	}
}

// Most commands in sh blocks name the reader's own files or cluster, so only their flags can be checked.
func TestDocumentedFlagsExist(t *testing.T) {
	command, checked := regexp.MustCompile(`(?m)(?:^|\$ |\| |\()plimsoll ([^\n|#>)]+)`), 0
	for _, block := range documented(t, "(?:sh|console)") {
		for _, match := range command.FindAllStringSubmatch(block.text, -1) {
			checked++
			root := newRootCommand(profile.BuiltInRegistry())
			root.InitDefaultCompletionCmd()
			cmd, args, err := root.Find(strings.Fields(match[1]))
			if err == nil {
				err = cmd.ParseFlags(args)
			}
			if err != nil || cmd == root {
				t.Errorf("%s: plimsoll %s is not a valid command: %v", block.place, match[1], err)
			}
		}
	}
	if checked == 0 {
		t.Error("found no command to check")
	}
}

func TestDocumentedProfilesHaveNoWarnings(t *testing.T) {
	checked := 0
	for _, block := range documented(t, "yaml") {
		if strings.HasPrefix(block.text, profileHead) {
			checked++
			t.Run(block.place, func(t *testing.T) {
				typed(t, "plimsoll validate --strict -f -", block.text).expect(t, 0, "Valid", "")
			})
		}
	}
	if checked == 0 {
		t.Error("found no profile to check")
	}
}

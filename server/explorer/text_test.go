package explorer

import (
	"fmt"
	"testing"
)

func TestMarkFindsWordsWhereFoldingChangesLengths(t *testing.T) {
	for text, want := range map[string]string{
		"":             "[]",
		"İȺ EMAIL-box": "[{İȺ E false} {MAIL true} {- false} {box true}]",
		"\xff\x00mail": "[{\ufffd\x00 false} {mail true}]",
		"mailbox":      "[{mailbox true}]",
	} {
		if got := fmt.Sprint(mark([]string{"mail", "box"}, text)); got != want {
			t.Errorf("%q is marked as %q, want %q", text, got, want)
		}
	}
}

func TestSigningInLeadsOnlyToTheExplorer(t *testing.T) {
	for _, elsewhere := range []string{
		"", "//example.com", "https://example.com/explorer/", `/explorer/../\example.com`, "/explorer/..//example.com", "/explorer/%2e%2e/api",
		"/explorer/sign-out", "/explorer/./sign-in/provider", "/explorer/\n", "javascript:0",
	} {
		if got := ownPage(elsewhere); got != "/explorer/" {
			t.Errorf("%q leads to %q", elsewhere, got)
		}
	}
	if page := "/explorer/data/table/a.b.c%5C/lineage?column=x"; ownPage(page) != page {
		t.Errorf("%q leads to %q", page, ownPage(page))
	}
}

package personal

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestClassify(t *testing.T) {
	for _, c := range []struct{ column, values, want string }{
		{"contact", "ana@example.com|b.c+d@mail.example.org| |n/a", "email"},
		{"account", "GB82 WEST 1234 5698 7654 32|de89370400440532013000", "iban"},
		{"account", "GB83 WEST 1234 5698 7654 32", ""},
		{"pan", "4111 1111 1111 1111|5555-5555-5555-4444|378282246310005", "card"},
		{"pan", "4111 1111 1111 1112", ""},
		{"c", "+44 20 7946 0958|(202) 555-0143|202-555-0143", "phone"},
		{"mobile", "07700900123|030/1234567", "phone"},
		{"order", "07700900123|1234567", ""},
		{"day", "2024-01-31|31.01.2024|2024/01/31", ""},
		{"longitude", "+51.5072178|+48.8566140", ""},
		{"host", "192.168.100.200|10.120.130.140", ""},
		{"line", "12 High Street, Leeds|Hauptstraße 5|8 rue des Fleurs|Via Roma 14", "address"},
		{"note", "3 items sent|on the way|write to ana@example.com", ""},
		{"url", "https://ana@example.com|postgres://ana:pw@db.example.com", ""},
		{"empty", "| ", ""},
	} {
		finding, found := Classify(c.column, strings.Split(c.values, "|"))
		if got := map[bool]string{true: finding.Kind}[found]; got != c.want {
			t.Errorf("%s %q: got %q, want %q", c.column, c.values, got, c.want)
		}
	}
}

func TestRandomIdsAreNotPersonal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for digits := 7; digits <= 19; digits++ {
		ids := make([]string, 200)
		for i := range ids {
			ids[i] = fmt.Sprintf("4%018d", random.Int64N(1e18))[:digits]
		}
		if finding, found := Classify("id", ids); found {
			t.Errorf("ids of %d digits: %+v", digits, finding)
		}
	}
}

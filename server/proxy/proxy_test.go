package proxy

import (
	"strings"
	"testing"
)

func TestOnlyATrustedProxyNamesTheClient(t *testing.T) {
	trusted, err := Parse([]string{"10.0.0.0/8", "2001:db8::1"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		peer      string
		encrypted bool
		forwarded []string
		want      string
	}{
		{"10.1.1.1:5", false, nil, "10.1.1.1"},
		{"10.1.1.1:5", false, []string{"192.0.2.7"}, "192.0.2.7"},
		{"[::ffff:10.1.1.1]:5", false, []string{"198.51.100.1, 192.0.2.7:443", "10.2.2.2"}, "192.0.2.7"},
		{"[2001:db8::1]:5", false, []string{"junk, 192.0.2.7"}, "192.0.2.7"},
		{"10.1.1.1:5", false, []string{"192.0.2.7, junk"}, "MALFORMED_REQUEST"},
		{"192.0.2.9:5", true, []string{"192.0.2.7"}, "192.0.2.9"},
		{"127.0.0.1:5", false, []string{"192.0.2.7"}, "127.0.0.1"},
		{"192.0.2.9:5", false, []string{"10.1.1.1"}, "TLS_REQUIRED"},
	} {
		if got, err := trusted.Client(c.peer, c.encrypted, c.forwarded); got != c.want && (err == nil || !strings.Contains(err.Error(), "["+c.want+"]")) {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
	}
	if _, err := Parse([]string{"proxy.example"}); err == nil {
		t.Error("a host name was taken")
	}
}

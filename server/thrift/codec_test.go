package thrift

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"

	wire "github.com/apache/thrift/lib/go/thrift"

	"tarn/internal/errs"
)

func encoded(t *testing.T, message any) []byte {
	buffer := wire.NewTMemoryBuffer()
	encode(t.Context(), wire.NewTBinaryProtocolConf(buffer, nil), reflect.ValueOf(message))
	return buffer.Bytes()
}

func decoded(t *testing.T, content []byte) (request executeRequest, err error) {
	in := wire.NewTBinaryProtocolConf(&wire.TMemoryBuffer{Buffer: bytes.NewBuffer(content)}, nil)
	return request, (&decoder{ctx: t.Context(), in: in}).decode(reflect.ValueOf(&request).Elem(), 0)
}

func sampleRequest() executeRequest {
	request := executeRequest{
		Statement: "SELECT :é", Configuration: map[string]string{"query_tags": "a:b"}, Timeout: 7, Native: nativeTypes{Decimals: true},
		Parameters: []parameter{{Name: "é", Type: "ARRAY", Items: []parameterItem{{Type: "INT", Value: new("1")}}}, {}},
	}
	request.Session.ID, request.Direct = identifier{[]byte("guid"), []byte("secret")}, &struct{}{}
	request.Parameters[1].Value.Double = new(0.5)
	return request
}

func TestARequestComesBackWhole(t *testing.T) {
	if got, err := decoded(t, encoded(t, sampleRequest())); err != nil || !reflect.DeepEqual(got, sampleRequest()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestADamagedRequestCostsLittleMemory(t *testing.T) {
	random, whole, refused := rand.New(rand.NewPCG(1, 2)), encoded(t, sampleRequest()), 0
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	const tries = 5000
	for range tries {
		damaged := bytes.Clone(whole)
		for range 1 + random.IntN(3) {
			damaged[random.IntN(len(damaged))] = byte(random.IntN(256))
		}
		if _, err := decoded(t, damaged); err != nil {
			refused++
		}
	}
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / tries; refused < tries/2 || each > 64<<10 {
		t.Errorf("%d were refused, and each took %d bytes", refused, each)
	}
}

func TestLimitsOfARequest(t *testing.T) {
	var deep []parameterItem
	for range maxDepth {
		deep = []parameterItem{{Items: deep}}
	}
	for name, items := range map[string][]parameterItem{"deep": deep, "long": make([]parameterItem, maxElements)} {
		if _, err := decoded(t, encoded(t, executeRequest{Parameters: []parameter{{Items: items}}})); !errs.Is(err, errs.TooLarge) {
			t.Errorf("a %s request: %v", name, err)
		}
	}
	if _, err := decoded(t, encoded(t, executeRequest{Statement: "\xff"})); err == nil {
		t.Error("text that is not UTF-8 was taken")
	}
}

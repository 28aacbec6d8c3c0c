package iceberg

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"net/http"

	"github.com/google/uuid"

	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/server/httpx"
)

type idempotencyKey struct{}

// screen reads a request before it is decoded, for its depth and its idempotency key.
func screen(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			reject(w, r, err)
			return
		}
		if err := metadata.CheckDepth(body); err != nil {
			fail(w, r, err)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		text := r.Header.Get("Idempotency-Key")
		if text == "" {
			next.ServeHTTP(w, r)
			return
		}
		key, err := uuid.Parse(text)
		if err != nil {
			fail(w, r, errs.BadValuef("The Idempotency-Key must be a UUID."))
			return
		}
		digest := sha256.New()
		digest.Write([]byte(r.Method + " " + r.URL.RequestURI() + "\n"))
		digest.Write(body)
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), idempotencyKey{}, metastore.Idempotency{Key: key, Digest: digest.Sum(nil)})))
	})
}

// once makes a change, unless the request repeats one that has made it.
func once(ctx context.Context, change func() error) (repeated bool, _ error) {
	request, keyed := ctx.Value(idempotencyKey{}).(metastore.Idempotency)
	if !keyed {
		return false, change()
	}
	return httpx.Call(ctx).Once(ctx, request, change)
}

// onceOr is [once] for a change with a result. A repeat gets what is there now, if its caller may still have that.
func onceOr[T any](ctx context.Context, change, current func() (T, error)) (result T, _ error) {
	repeated, err := once(ctx, func() (err error) {
		result, err = change()
		return err
	})
	if repeated {
		return current()
	}
	return result, err
}

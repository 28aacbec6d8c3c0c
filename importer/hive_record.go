package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
)

// record is a Thrift struct, by field id. It reads strings, structs, lists and maps of strings, and passes over the rest.
type record map[int16]any

// as is zero for a value that is absent, or of another type.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

func listOf[T any](value any) (items []T) {
	for _, item := range as[[]any](value) {
		items = append(items, as[T](item))
	}
	return items
}

func (r record) text(id int16) string { return as[string](r[id]) }

func (r record) record(id int16) record { return as[record](r[id]) }

// Read implements [thrift.TStruct].
func (r record) Read(ctx context.Context, in thrift.TProtocol) error {
	return r.read(ctx, in, thrift.DEFAULT_RECURSION_DEPTH)
}

func (r record) read(ctx context.Context, in thrift.TProtocol, depth int) error {
	if _, err := in.ReadStructBegin(ctx); err != nil {
		return err
	}
	for {
		_, kind, id, err := in.ReadFieldBegin(ctx)
		if err != nil || kind == thrift.STOP {
			return errors.Join(err, in.ReadStructEnd(ctx))
		}
		if r[id], err = readValue(ctx, in, kind, depth-1); err != nil {
			return err
		}
		if err := in.ReadFieldEnd(ctx); err != nil {
			return err
		}
	}
}

func readValue(ctx context.Context, in thrift.TProtocol, kind thrift.TType, depth int) (any, error) {
	if depth <= 0 {
		return nil, errors.New("the answer is nested too deeply")
	}
	switch kind {
	case thrift.STRING:
		return in.ReadString(ctx)
	case thrift.STRUCT:
		inner := record{}
		return inner, inner.read(ctx, in, depth)
	case thrift.LIST:
		var items []any
		kind, size, err := in.ReadListBegin(ctx)
		for ; err == nil && size > 0; size-- {
			var item any
			item, err = readValue(ctx, in, kind, depth-1)
			items = append(items, item)
		}
		return items, errors.Join(err, in.ReadListEnd(ctx))
	case thrift.MAP:
		pairs := map[string]string{}
		keyKind, valueKind, size, err := in.ReadMapBegin(ctx)
		for ; err == nil && size > 0; size-- {
			key, keyErr := readValue(ctx, in, keyKind, depth-1)
			value, valueErr := readValue(ctx, in, valueKind, depth-1)
			pairs[as[string](key)], err = as[string](value), errors.Join(keyErr, valueErr)
		}
		return pairs, errors.Join(err, in.ReadMapEnd(ctx))
	}
	return nil, in.Skip(ctx, kind)
}

// Write implements [thrift.TStruct].
func (r record) Write(ctx context.Context, out thrift.TProtocol) error {
	err := out.WriteStructBegin(ctx, "")
	for _, id := range slices.Sorted(maps.Keys(r)) {
		begin := func(kind thrift.TType) error { return out.WriteFieldBegin(ctx, "", kind, id) }
		switch value := r[id].(type) {
		case string:
			err = errors.Join(err, begin(thrift.STRING), out.WriteString(ctx, value))
		case int16:
			err = errors.Join(err, begin(thrift.I16), out.WriteI16(ctx, value))
		case record:
			err = errors.Join(err, begin(thrift.STRUCT), value.Write(ctx, out))
		case []string:
			err = errors.Join(err, begin(thrift.LIST), writeList(ctx, out, thrift.STRING, value, out.WriteString))
		case []int32:
			err = errors.Join(err, begin(thrift.LIST), writeList(ctx, out, thrift.I32, value, out.WriteI32))
		default:
			return fmt.Errorf("a request cannot hold a %T", value)
		}
		err = errors.Join(err, out.WriteFieldEnd(ctx))
	}
	return errors.Join(err, out.WriteFieldStop(ctx), out.WriteStructEnd(ctx))
}

func writeList[T any](ctx context.Context, out thrift.TProtocol, kind thrift.TType, items []T, write func(context.Context, T) error) error {
	err := out.WriteListBegin(ctx, kind, len(items))
	for i := 0; err == nil && i < len(items); i++ {
		err = write(ctx, items[i])
	}
	return errors.Join(err, out.WriteListEnd(ctx))
}

package thrift

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"unicode/utf8"

	wire "github.com/apache/thrift/lib/go/thrift"

	"tarn/internal/errs"
)

// A message is a Go struct whose fields have their Thrift ids in the tag "id". A pointer, slice or map that is nil is left out.

// A few bytes on the wire can stand for a large value in memory, so a request is bounded by more than its length.
const (
	maxElements = 500_000
	maxDepth    = 64
)

var wireTypes = map[reflect.Kind]wire.TType{
	reflect.Bool: wire.BOOL, reflect.Int8: wire.BYTE, reflect.Int16: wire.I16, reflect.Int32: wire.I32, reflect.Int64: wire.I64,
	reflect.Float64: wire.DOUBLE, reflect.String: wire.STRING, reflect.Struct: wire.STRUCT, reflect.Slice: wire.LIST, reflect.Map: wire.MAP,
}

var bytesType = reflect.TypeFor[[]byte]()

func wireType(t reflect.Type) wire.TType {
	switch {
	case t == bytesType:
		return wire.STRING
	case t.Kind() == reflect.Pointer:
		return wireType(t.Elem())
	}
	return wireTypes[t.Kind()]
}

func fieldID(field reflect.StructField) int16 {
	id, _ := strconv.ParseInt(field.Tag.Get("id"), 10, 16) // the tags are constants
	return int16(id)
}

// decoder reads one request.
type decoder struct {
	ctx      context.Context
	in       wire.TProtocol
	elements int
}

func (d *decoder) decode(v reflect.Value, depth int) (err error) {
	var value any
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(v.Elem(), depth)
	case reflect.Struct:
		return d.decodeStruct(v, depth+1)
	case reflect.Map:
		return d.decodeMap(v, depth)
	case reflect.Slice:
		if v.Type() != bytesType {
			return d.decodeList(v, depth)
		}
		value, err = d.in.ReadBinary(d.ctx)
	case reflect.String:
		if value, err = d.in.ReadString(d.ctx); err == nil && !utf8.ValidString(value.(string)) {
			err = errors.New("a string is not UTF-8")
		}
	case reflect.Bool:
		value, err = d.in.ReadBool(d.ctx)
	case reflect.Int16:
		value, err = d.in.ReadI16(d.ctx)
	case reflect.Int32:
		value, err = d.in.ReadI32(d.ctx)
	case reflect.Int64:
		value, err = d.in.ReadI64(d.ctx)
	default:
		value, err = d.in.ReadDouble(d.ctx)
	}
	v.Set(reflect.ValueOf(value).Convert(v.Type()))
	return err
}

// decodeStruct skips the fields that it does not know, as every Thrift reader does.
func (d *decoder) decodeStruct(v reflect.Value, depth int) error {
	if depth > maxDepth {
		return errs.Limitf("A request may be nested at most %d levels deep.", maxDepth)
	}
	fields := reflect.VisibleFields(v.Type())
	for {
		_, given, id, err := d.in.ReadFieldBegin(d.ctx)
		if err != nil || given == wire.STOP {
			return err
		}
		if err := d.decodeField(v, fields, id, given, depth); err != nil {
			return err
		}
	}
}

func (d *decoder) decodeField(v reflect.Value, fields []reflect.StructField, id int16, given wire.TType, depth int) error {
	if err := d.claim(1); err != nil {
		return err
	}
	for _, field := range fields {
		if !field.Anonymous && fieldID(field) == id {
			if wireType(field.Type) != given {
				return fmt.Errorf("the field %s is a %s", field.Name, given)
			}
			return d.decode(v.FieldByIndex(field.Index), depth)
		}
	}
	return d.in.Skip(d.ctx, given)
}

func (d *decoder) claim(elements int) error {
	if d.elements += elements; d.elements > maxElements {
		return errs.Limitf("A request may hold at most %d values.", maxElements)
	}
	return nil
}

func (d *decoder) decodeList(v reflect.Value, depth int) error {
	given, size, err := d.in.ReadListBegin(d.ctx)
	if err = errors.Join(err, d.claim(size)); err != nil {
		return err
	}
	if size > 0 && given != wireType(v.Type().Elem()) {
		return fmt.Errorf("a list holds the type %s", given)
	}
	v.Set(reflect.MakeSlice(v.Type(), size, size))
	for i := 0; err == nil && i < size; i++ {
		err = d.decode(v.Index(i), depth)
	}
	return err
}

func (d *decoder) decodeMap(v reflect.Value, depth int) error {
	keys, values, size, err := d.in.ReadMapBegin(d.ctx)
	if err = errors.Join(err, d.claim(size)); err != nil {
		return err
	}
	if size > 0 && (keys != wireType(v.Type().Key()) || values != wireType(v.Type().Elem())) {
		return fmt.Errorf("a map leads from %s to %s", keys, values)
	}
	v.Set(reflect.MakeMap(v.Type()))
	for i := 0; err == nil && i < size; i++ {
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		err = errors.Join(d.decode(key, depth), d.decode(value, depth))
		v.SetMapIndex(key, value)
	}
	return err
}

// encode leaves it to the last flush to report that the client has gone. The binary protocol marks no ends but a struct's.
func encode(ctx context.Context, out wire.TProtocol, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		encode(ctx, out, v.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(v.Type()) {
			value := v.FieldByIndex(field.Index)
			if kind := value.Kind(); !field.Anonymous && (kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map || !value.IsNil()) {
				_ = out.WriteFieldBegin(ctx, field.Name, wireType(field.Type), fieldID(field))
				encode(ctx, out, value)
			}
		}
		_ = out.WriteFieldStop(ctx)
	case reflect.Map:
		_ = out.WriteMapBegin(ctx, wireType(v.Type().Key()), wireType(v.Type().Elem()), v.Len())
		for key, value := range v.Seq2() {
			encode(ctx, out, key)
			encode(ctx, out, value)
		}
	case reflect.Slice:
		if v.Type() == bytesType {
			_ = out.WriteBinary(ctx, v.Bytes())
			return
		}
		_ = out.WriteListBegin(ctx, wireType(v.Type().Elem()), v.Len())
		for i := range v.Len() {
			encode(ctx, out, v.Index(i))
		}
	case reflect.String:
		_ = out.WriteString(ctx, v.String())
	case reflect.Bool:
		_ = out.WriteBool(ctx, v.Bool())
	case reflect.Int8:
		_ = out.WriteByte(ctx, int8(v.Int()))
	case reflect.Int16:
		_ = out.WriteI16(ctx, int16(v.Int()))
	case reflect.Int32:
		_ = out.WriteI32(ctx, int32(v.Int()))
	case reflect.Int64:
		_ = out.WriteI64(ctx, v.Int())
	default:
		_ = out.WriteDouble(ctx, v.Float())
	}
}

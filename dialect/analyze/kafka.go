package analyze

import (
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

func (a *analyzer) readKafka(node *syntax.TableFunction) Plan {
	if len(node.Args) > 0 || node.Named == nil {
		panic(a.errorf(node, "WRONG_NUM_ARGS", "read_kafka takes named arguments, as in connection => 'events', subscribe => 'orders'."))
	}
	if a.streaming != nil {
		return NewScan(a.openStream(Stream{Function: "read_kafka", Options: a.namedOptions(node)}))
	}
	if a.OpenKafka == nil {
		panic(errs.Unsupportedf("Reading topics"))
	}
	return NewScan(must(a.OpenKafka(a.namedOptions(node))))
}

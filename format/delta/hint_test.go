package delta

import "testing"

func TestAWrongCheckpointHintChangesNothing(t *testing.T) {
	l := newLog(t)
	protocol := object{"protocol": Protocol{MinReaderVersion: 1, MinWriterVersion: 2}}
	metadata := object{"metaData": object{"format": object{"provider": "parquet"}, "schemaString": `{"type":"struct","fields":[` + idColumn + `]}`}}
	l.checkpoint(3, "parquet", protocol, metadata, object{"add": object{"path": "stale"}})
	l.checkpoint(7, "parquet", protocol, metadata, object{"add": object{"path": "a"}})
	l.checkpoint(8, "0000000001.0000000002.parquet", protocol, metadata)
	l.commit(8, added("b"))
	l.commit(9, added("c"))
	for _, hint := range []string{`{"version":7}`, `{"version":3}`, `{"version":8}`, `{"version":99}`, `{"version":-1}`, `{"version":"7"}`, `{`, ``} {
		l.put("_delta_log/"+checkpointHint, []byte(hint))
		l.expect(nil, "a", "b", "c")
	}
}

func TestCountRecords(t *testing.T) {
	for stats, want := range map[string]int64{
		`{"numRecords":12,"minValues":{}}`: 12, `{ "numRecords" : 3 }`: 3, `{"minValues":{"numRecords":5}}`: 0, `{"numRecords":-1}`: 0,
		`{"numRecords":1.5}`: 0, `{"numRecords":7`: 0, `{"numRecords":99999999999999999999}`: 0, ``: 0,
	} {
		if got := countRecords(stats); got != want {
			t.Errorf("%s: got %d, want %d", stats, got, want)
		}
	}
}

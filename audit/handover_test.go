package audit

import (
	"path/filepath"
	"testing"
	"time"

	"tarn/internal/keyfile"
)

func TestARetiredKeyVouchesOnlyForItsPast(t *testing.T) {
	log, _, _ := newLog(t)
	var logs []*Log
	var retired []RetiredKey
	asSuperuser(t, log.pool.Config().ConnString(), "DELETE FROM audit_events")
	for day := range 2 {
		key, err := keyfile.Load(filepath.Join(t.TempDir(), "key"))
		must(t, err)
		log = NewLog(log.pool, key, log.home, retired...)
		log.now = func() time.Time { return firstDay.AddDate(0, 0, 5*day) }
		must(t, log.Record(Event{Action: "getTable"}))
		signed, err := log.Conclude(t.Context())
		must(t, err)
		logs, retired = append(logs, log), append(retired, RetiredKey{key, log.now(), signed})
	}
	keep(t, log) // which archives the first key's day
	expectProblem(t, log, "")

	logs[0].now = log.now
	must(t, logs[0].Record(Event{Action: "forged"}))
	expectProblem(t, log, "ends its stream without a seal")
	_, err := logs[0].checkpoint(t.Context())
	must(t, err)
	expectProblem(t, log, "not those that it had signed")
}

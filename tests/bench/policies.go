package main

import (
	"context"
	"errors"
	"regexp"
)

// protections bind the analyst, but not the admin, on lineitem.
const protections = `USE bench.suite;
	CREATE TABLE rights AS SELECT 'analyst' AS who, explode(array('AIR', 'MAIL', 'RAIL', 'SHIP', 'TRUCK')) AS mode;
	CREATE FUNCTION allowed(m STRING) RETURN EXISTS (SELECT 1 FROM rights WHERE who = current_user() AND mode = m);
	CREATE FUNCTION capped(v DECIMAL(15,2)) RETURN if(is_member('finance'), v, least(v, 0.06));
	CREATE FUNCTION blurred(v STRING) RETURN if(is_member('finance') OR v = 'R', v, concat(v, '?'));
	ALTER TABLE lineitem ALTER COLUMN l_shipmode SET TAGS ('mode');
	ALTER TABLE lineitem ALTER COLUMN l_discount SET TAGS ('rate');
	ALTER TABLE lineitem ALTER COLUMN l_returnflag SET TAGS ('flag');
	CREATE POLICY modes ON TABLE lineitem ROW FILTER allowed TO staff FOR TABLES MATCH COLUMNS has_tag('mode') c USING COLUMNS (c);
	CREATE POLICY rates ON TABLE lineitem COLUMN MASK capped TO staff FOR TABLES MATCH COLUMNS has_tag('rate') c ON COLUMN c;
	CREATE POLICY flags ON TABLE lineitem COLUMN MASK blurred TO staff FOR TABLES MATCH COLUMNS has_tag('flag') c ON COLUMN c`

const noProtections = `USE bench.suite;
	DROP POLICY modes ON TABLE lineitem; DROP POLICY rates ON TABLE lineitem; DROP POLICY flags ON TABLE lineitem;
	DROP FUNCTION allowed; DROP FUNCTION capped; DROP FUNCTION blurred; DROP TABLE rights`

const byHand = `(SELECT * EXCEPT (l_discount, l_returnflag), least(l_discount, 0.06) AS l_discount,
	if(l_returnflag = 'R', l_returnflag, concat(l_returnflag, '?')) AS l_returnflag
	FROM lineitem WHERE l_shipmode IN ('AIR', 'MAIL', 'RAIL', 'SHIP', 'TRUCK'))`

var lineitem = regexp.MustCompile(`\blineitem\b`)

// timePolicies runs the queries that read lineitem under a row filter and two masks, and with the same logic written out.
func (b *bench) timePolicies(ctx context.Context) (err error) {
	if !chosen("policies") {
		return nil
	}
	if err := b.script(ctx, protections); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.script(ctx, noProtections)) }()
	queries := make([]string, len(b.queries))
	for i, sql := range b.queries {
		if lineitem.MatchString(sql) {
			queries[i] = sql
		}
	}
	return compare(ctx, "warm, with a row filter and two masks", queries, tarnAs("policy", b.analyst),
		contender{"by hand", func(ctx context.Context, sql string) ([][]string, error) {
			return tarnAs("", b.admin).ask(ctx, lineitem.ReplaceAllLiteralString(sql, byHand))
		}})
}

admin types> SELECT to_number('$1,234.5', '$9,999.99'), to_number('12-', '999MI'), to_number('<1.5>', '9D9PR'), try_to_number('12', '000'), try_to_number('1234', '9,999'), try_to_number('1.234', '9.99')
----
decimal(6,2) | decimal(3,0) | decimal(2,1) | decimal(3,0) | decimal(4,0) | decimal(3,2)
1234.50 | -12 | -1.5 | NULL | NULL | NULL

admin types> SELECT to_number('x', '99')
----
error [INVALID_FORMAT.MISMATCH_INPUT] The text 'x' does not fit the format '99'. Use try_to_number to get NULL instead.

admin types> SELECT to_number('1', '9.9.9')
----
error [INVALID_FORMAT.UNEXPECTED_TOKEN] '9.9.9' is not a number format, such as S$9,999.00.

admin types> SELECT to_char(12454.8, '99G999D99'), to_char(-5, 'S999'), to_char(0.5, '$99.99'), to_char(7, '000'), to_char(1234, '99'), to_char(1.25, '9.9'), to_char(-1, '99PR'), to_char(1, '9MI'), to_char(X'6162', 'hex'), to_char(DATE '2024-01-02', 'd/M')
----
string | string | string | string | string | string | string | string | string | string
12,454.80 |   -5 | $ 0.50 | 007 | ## | #.# |  <1> | 1  | 6162 | 2/1

admin types> SELECT format_number(1234.5, '#,##0.00'), format_number(0.5, '#.##'), format_number(0.256, '0.0%'), format_number(-1234.567, '$#,###.##'), format_number(5, '000'), format_number(0.1D, 20)
----
string | string | string | string | string | string
1,234.50 | 0.5 | 25.6% | -$1,234.57 | 005 | 0.10000000000000000000

admin types> SELECT make_interval(1, 2, 3, 4, 5, 6, 7.5), make_interval(), make_interval(1) - make_interval(0, 1, 0, 1), CAST('2 weeks' AS INTERVAL), DATE '2024-01-31' + make_interval(0, 1, 0, 1), try_make_interval(2147483647), try_make_timestamp(2024, 2, 30, 0, 0, 0)
----
interval | interval | interval | interval | date | interval | timestamp
1 years 2 months 25 days 5 hours 6 minutes 7.5 seconds | 0 seconds | 11 months -1 days | 14 days | 2024-03-01 | NULL | NULL

admin types> SELECT DATE '2024-01-31' + make_interval(0, 0, 0, 0, 1)
----
error [INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION] A DATE takes no hours, minutes or seconds. Cast it to TIMESTAMP.

admin types> SELECT CAST(1.5 AS INTERVAL SECOND), CAST(-1.55 AS INTERVAL YEAR), CAST(INTERVAL 1.25 SECOND AS DECIMAL(5,1)), TRY_CAST(1e18BD AS INTERVAL DAY), INTERVAL 1 DAY / '2', INTERVAL 1 DAY DIV INTERVAL 5 HOURS, sign(INTERVAL -1 YEAR)
----
interval second | interval year | decimal(5,1) | interval day | interval day to second | bigint | double
INTERVAL '01.5' SECOND | INTERVAL '-1' YEAR | 1.3 | NULL | INTERVAL '0 12:00:00' DAY TO SECOND | 4 | -1.0

admin types> SELECT INTERVAL 1 DAY / 0
----
error [INTERVAL_DIVIDED_BY_ZERO] An interval is divided by zero. Use try_divide to get NULL instead.

admin types> SELECT CAST('1 day' AS INTERVAL DAY)
----
error [INVALID_INTERVAL_FORMAT] The value '1 day' is not written as an INTERVAL DAY.

admin types> SELECT from_csv('1,"a,\\"b",x,', 'a INT, b STRING, c DOUBLE, d DATE'), from_csv('31/01/24;-', 'a DATE, b STRING', map('sep', ';', 'dateFormat', 'dd/MM/yy', 'nullValue', '-')), to_csv(struct('a"b', ' c ', '', NULL, 'd,e', 1.50, TIMESTAMP '2024-01-01')), schema_of_csv('1,a,1.5,true,2024-01-01,12345678901')
----
struct<a:int,b:string,c:double,d:date> | struct<a:date,b:string> | string | string
{"a":"1","b":"a,\"b","c":null,"d":null} | {"a":"2024-01-31","b":null} | "a\"b",c,"",,"d,e",1.50,2024-01-01T00:00:00.000Z | STRUCT<_c0: INT, _c1: STRING, _c2: DOUBLE, _c3: BOOLEAN, _c4: DATE, _c5: BIGINT>

admin types> SELECT from_csv('x', 'a INT', map('mode', 'FAILFAST'))
----
error [MALFORMED_RECORD_IN_PARSING] The text 'x' does not fit the schema. Leave out FAILFAST to get NULL instead.

admin types> SELECT from_csv('x', 'a INT', map('multiLine', 'true'))
----
error [UNSUPPORTED_FEATURE] `from_csv` does not take the option `multiline` with the value 'true'. (line 1, column 8)

admin types> SELECT schema_of_json('{"b": 1, "a": {"c d": [], "e": {}}, "f": [1, 1.5], "g": [1, "x"]}'), from_json('{"a": 2}', schema_of_json('{"a": 1}')), from_json('{"t": "26/08/2015"}', 't TIMESTAMP', map('timestampFormat', 'dd/MM/yyyy')), to_json(struct(1 AS a, int(NULL) AS b), map('ignoreNullFields', 'false'))
----
string | struct<a:bigint> | struct<t:timestamp> | string
STRUCT<a: STRUCT<`c d`: ARRAY<STRING>>, b: BIGINT, f: ARRAY<DOUBLE>, g: ARRAY<STRING>> | {"a":"2"} | {"t":"2015-08-26T00:00:00.000000Z"} | {"a":1,"b":null}

admin types> SELECT from_json('{"a": "x"}', 'a INT', map('mode', 'FAILFAST'))
----
error [MALFORMED_RECORD_IN_PARSING] The text '{"a": "x"}' does not fit the schema. Leave out FAILFAST to get NULL instead.

admin types> SELECT pos, key, to_json(value) FROM variant_explode(input => to_variant_object(named_struct('b', 3.0D, 'a', array(1.50))))
----
int | string | string
0 | a | [1.5]
1 | b | 3.0

admin types> SELECT to_binary('4142'), to_binary('YWJ', 'base64'), try_to_binary('YW!j', 'base64'), hex(encode('é', 'UTF-16')), decode(X'E9', 'ISO-8859-1'), is_valid_utf8(X'FF'), quote('it\'s'), left(X'6162', 1), elt(1, X'61', X'62')
----
binary | binary | binary | string | string | boolean | string | binary | binary
QUI= | YWI= | NULL | FEFF00E9 | é | false | 'it\'s' | YQ== | YQ==

admin> SELECT try_cast(b AS STRING), try_cast(array(b) AS ARRAY<STRING>)[0] FROM VALUES (X'41'), (X'FFFE') AS t(b) ORDER BY 1 DESC
----
A | A
NULL | NULL

admin types> SELECT encode('é', 'US-ASCII')
----
error [MALFORMED_CHARACTER_CODING] A value does not fit the character set US-ASCII.

admin types> SELECT hex(aes_encrypt('Spark', k, 'ECB')), hex(aes_encrypt('Spark', k, 'GCM', 'DEFAULT', X'000000000000000000000001', 'aad')), hex(aes_encrypt('Spark', k, 'CBC', 'PKCS', binary(k))), string(aes_decrypt(aes_encrypt('Spark', k), k)), string(aes_decrypt(aes_encrypt('', k, 'CBC'), k, 'CBC')), try_aes_decrypt(aes_encrypt('Spark', k), reverse(k)) FROM VALUES '0000111122223333' t(k)
----
string | string | string | string | string | binary
348FF37EBDE05B7880BA339068FBDA5E | 0000000000000000000000013F59A8CEB1D304401006354F862DBEFC2D2E71E6B1 | 30303030313131313232323233333333D3E324B64DAB83A377FF8852FD12220D | Spark |  | NULL

admin types> SELECT count(DISTINCT aes_encrypt('a', '0000111122223333')) FROM range(100)
----
bigint
100

admin types> SELECT mask('aB1-', lowerChar => 'q', otherChar => '*'), IDENTIFIER('upper')(IDENTIFIER('t.' || 'c')) FROM VALUES 'a' t(c)
----
string | string
qXn* | A

admin types> SELECT mask('a', 'Q', upperChar => 'q')
----
error [DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT] The parameter `upperchar` is given twice. (line 1, column 36)

admin types> SELECT mask('a', colour => 'q')
----
error [UNRECOGNIZED_PARAMETER_NAME] `mask` has no parameter `colour`. (line 1, column 28)

admin types> SELECT /*+ REPARTITION(3) */ id FROM range(4) DISTRIBUTE BY id % 2 SORT BY id DESC LIMIT 2
----
bigint
3
2

admin types> SELECT window.start, window_time(window), count(*) FROM VALUES TIMESTAMP '2024-01-01 00:07:00', TIMESTAMP '2024-01-01 00:11:00', NULL t(at) GROUP BY window(at, '10 minutes', '5 minutes', '1 minute') ORDER BY 1
----
timestamp | timestamp | bigint
2024-01-01T00:01:00.000000Z | 2024-01-01T00:10:59.999999Z | 1
2024-01-01T00:06:00.000000Z | 2024-01-01T00:15:59.999999Z | 2
2024-01-01T00:11:00.000000Z | 2024-01-01T00:20:59.999999Z | 1

admin types> SELECT * EXCEPT (s.a), sum(n) OVER w2 FROM VALUES (1, named_struct('a', 1, 'b', 2)) t(n, s) WINDOW w1 AS (ORDER BY n), w2 AS w1
----
int | struct<b:int> | bigint
1 | {"b":"2"} | 1

admin types> SELECT mode(n, true), mode() WITHIN GROUP (ORDER BY n DESC), regr_avgx(d, n * 1.0), corr(n, d), skewness(d), try_sum(NULL) FROM VALUES (2, 1D), (1, 2D), (3, double('nan')) t(n, d)
----
int | int | decimal(17,5) | double | double | double
1 | 3 | 2.00000 | NaN | NaN | NULL

admin types> SELECT (60 * 60) / 1.5, 3600 / 1.5, CAST(2 AS BIGINT) * 1.5, ceil('1.25', 1), CAST(0.1F AS DECIMAL(20,12)), atan2(-0D, -0D), '7' DIV 2, map('1', 2, 'a', 3)[1], regexp_instr('😀a', 'a'), date_trunc(lower('YEAR'), '2024-05-05'), sort_array(shuffle(array(2, 1, 3))), uniform(3, 4)
----
decimal(17,6) | decimal(11,6) | decimal(23,1) | decimal(22,1) | decimal(20,12) | double | bigint | int | int | timestamp | array<int> | int
2400.000000 | 2400.000000 | 3.0 | 1.3 | 0.100000001490 | 0.0 | 3 | 2 | 3 | 2024-01-01T00:00:00.000000Z | ["1","2","3"] | 3

admin types> SELECT 'ab' LIKE 'a\\b'
----
error [INVALID_FORMAT.ESC_IN_THE_MIDDLE] In a LIKE pattern, the escape character must precede %, _ or itself.

admin types> SELECT '1' + '2'
----
error [DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE] `+` cannot take two strings. Cast one to a number. (line 1, column 12)

admin types> SELECT element_at(map('a', 1), 1)
----
error [DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES] The map's keys are STRING, not INT. (line 1, column 8)

admin> SELECT count(DISTINCT n), max(n) FROM (SELECT row_number() OVER (PARTITION BY id % 2 ORDER BY rand()) n FROM range(10) ORDER BY n)
----
5 | 5

admin> SELECT id, rank() OVER (ORDER BY array(3, 1, 2)[id], sum(id) / (id + 1D)), (SELECT t.id + 1) FROM range(3) t GROUP BY id QUALIFY row_number() OVER (ORDER BY id % (id + 1)) < 3 ORDER BY 2
----
1 | 1 | 2
0 | 3 | 1

admin types> SELECT decode(1, 1, 2), asinh(1e300), initcap('aİ'), str_to_map('a', ',', NULL), regr_slope(d, 1), regr_intercept(n, n * 2), var_pop(double('inf')) FROM VALUES (1, 1D) t(n, d)
----
bigint | double | string | map<string,string> | double | double | double
2 | 691.4686750787736 | Ai̇ | NULL | NULL | NULL | NaN

admin> SELECT corr(1, id) FROM range(3)
----
error [DIVIDE_BY_ZERO] Division by zero. Use try_divide to get NULL instead.

admin> SELECT tinyint(id) % int(id) FROM range(1)
----
error [REMAINDER_BY_ZERO] Remainder by zero.

admin types> SELECT DATE '2024-01-01' + NULL, NULL / 1.5, try_to_timestamp('10:00 PM', 'HH:mm a'), to_timestamp('2024-07-05 EDT', 'yyyy-MM-dd z'), to_date('2024 AD', 'yyyy G'), TRY_CAST('2024-01-01T' AS TIMESTAMP), try_parse_json('{"a": 1, "a": 2}'), from_json('{"a": NaN, "b": "NaN"}', 'a DOUBLE, b STRING'), try_add(INTERVAL 2147483647 MONTH, INTERVAL 1 MONTH)
----
timestamp | double | timestamp | timestamp | date | timestamp | variant | struct<a:double,b:string> | interval month
NULL | NULL | NULL | 2024-07-05T04:00:00.000000Z | 2024-01-01 | NULL | NULL | {"a":"NaN","b":"NaN"} | NULL

admin types> SELECT string(m), count(*) FROM VALUES map('b', 1, 'a', 2), map('a', 2, 'b', 1) t(m) GROUP BY m
----
string | bigint
{a -> 2, b -> 1} | 2

admin types> SELECT window(at, '2 days', '1 day') w, count(*) FROM VALUES TIMESTAMP_NTZ '2024-01-01' t(at) GROUP BY window(at, '2 days', '1 day') ORDER BY w
----
struct<start:timestamp_ntz,end:timestamp_ntz> | bigint
{"start":"2023-12-31T00:00:00.000000","end":"2024-01-02T00:00:00.000000"} | 1
{"start":"2024-01-01T00:00:00.000000","end":"2024-01-03T00:00:00.000000"} | 1

admin types> SELECT 1 a, 2 b UNION ALL SELECT 0, 4 ORDER BY ALL
----
int | int
0 | 4
1 | 2

admin types> SELECT -(-128Y)
----
error [ARITHMETIC_OVERFLOW] The least value of a type has no negative.

admin types> SELECT INTERVAL 2147483647 MONTH + INTERVAL 1 MONTH
----
error [INTERVAL_ARITHMETIC_OVERFLOW] An interval is out of range. Use try_add to get NULL instead.

admin types> SELECT * FROM VALUES (1), ('a')
----
error [INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE] Column 1 has both INT and STRING values. (line 1, column 15)

admin types> SELECT greatest(1, '2')
----
error [DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE] `greatest` cannot take (INT, STRING). (line 1, column 8)

admin types> SELECT DISTINCT map(1, 2) FROM range(2)
----
error [UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE] DISTINCT cannot compare maps or variants. (line 1, column 1)

admin types> SELECT id + count(*) FROM range(2) GROUP BY ALL
----
error [UNRESOLVED_ALL_IN_GROUP_BY] GROUP BY ALL finds no keys, and the column `id` is outside any aggregate. (line 1, column 1)

admin types> SELECT 1 FROM range(1) JOIN range(1) ON 1
----
error [JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE] A condition must be BOOLEAN, not INT. (line 1, column 41)

admin> SELECT width_bucket(0, 1, 2, n), sequence(n, n, 0) FROM VALUES int(NULL) t(n)
----
NULL | NULL

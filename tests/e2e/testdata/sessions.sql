ana> SET
----
ansi_mode | true
query_tags | 
statement_timeout | 0
timezone | UTC
use_cached_result | false

ana> SET TIME ZONE 'Asia/Tokyo'; SET statement_timeout = 600; SET ANSI_MODE = TRUE; SET -v
----
ansi_mode | true
query_tags | 
statement_timeout | 600
timezone | Asia/Tokyo
use_cached_result | false

ana> SELECT current_timezone(), CAST(TIMESTAMP'2024-01-01 00:00:00Z' AS STRING), TIMESTAMP'2024-01-01 09:00:00'
----
Asia/Tokyo | 2024-01-01 09:00:00 | 2024-01-01T00:00:00.000000Z

# Each session has its own.
ben> SET timezone
----
timezone | UTC

ana> SET spark.sql.session.timeZone = America/Los_Angeles; SET timezone
----
timezone | America/Los_Angeles

ana> SET timezone = +05:30; SET timezone
----
timezone | +05:30

ana> SET TIME ZONE 'Mars/Olympus'
----
error [INVALID_TIMEZONE] There is no time zone 'Mars/Olympus'. Use a region such as Europe/Paris, or an offset such as +01:00.

ana> SET TIME ZONE ''
----
error [INVALID_TIMEZONE] There is no time zone ' '. Use a region such as Europe/Paris, or an offset such as +01:00.

ana> SET ansi_mode = false
----
error [UNSUPPORTED_FEATURE] Any ansi_mode but true is not supported.

ana> SET statement_timeout = -1
----
error [INVALID_CONF_VALUE] statement_timeout must be a number of seconds, or 0 for the server's limit.

ana> SET use_magic = true
----
error [CONFIG_NOT_AVAILABLE] There is no parameter "use_magic". SET lists those that there are.

ana> RESET use_magic
----
error [CONFIG_NOT_AVAILABLE] There is no parameter "use_magic". SET lists those that there are.

ana> SET timezone =
----
error [PARSE_SYNTAX_ERROR] Syntax error at the end of the input: expected a value. (line 1, column 15)

ana> SET VAR x = 1
----
error [UNSUPPORTED_FEATURE] SET VAR is not supported. (line 1, column 5)

# What failed has changed nothing.
ana> SET
----
ansi_mode | true
query_tags | 
statement_timeout | 600
timezone | +05:30
use_cached_result | false

ana> SET TIME ZONE LOCAL; SET
----
ansi_mode | true
query_tags | 
statement_timeout | 600
timezone | UTC
use_cached_result | false

ana> SET TIME ZONE '-01:00'; RESET; SET
----
ansi_mode | true
query_tags | 
statement_timeout | 0
timezone | UTC
use_cached_result | false

admin> CREATE CATALOG c; SET CATALOG c; SELECT current_catalog()
----
c

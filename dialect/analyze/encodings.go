package analyze

import (
	"cmp"
	"strings"

	"tarn/catalog/datatype"
)

var encodingFunctions = []function{
	{names: "md5 sha1", params: "binary", build: named(datatype.String, "%s($0)")},
	{names: "sha", params: "binary", result: datatype.String, sql: "sha1($0)"},
	{names: "sha2", params: "binary int", result: datatype.String, sql: "CASE WHEN $1 IN (0, 256) THEN sha256($0) ELSE tarn_sha2($*) END"},
	{names: "crc32", params: "binary", result: datatype.Long, sql: "tarn_crc32($0)"},
	{names: "hash xxhash64 row_hash", params: "any...", build: func(inv *invocation) Expr {
		all := tuple(inv.args...)
		if !orderable(all.Type()) && inv.name != "row_hash" {
			panic(inv.mismatch())
		}
		if inv.name == "hash" {
			return newCall(datatype.Int, asInt("tarn_hash($*)"), all, typeText(all.Type()))
		}
		return newCall(datatype.Long, "tarn_xxhash64($*)", all, typeText(all.Type()))
	}},
	{names: "base64", params: "binary", result: datatype.String, sql: "tarn_base64($0)"},
	{names: "unbase64 unhex", params: "string", build: named(datatype.Binary, "tarn_%s($0)")},
	{names: "hex", params: "binary", result: datatype.String, sql: "hex($0)"},
	{names: "hex bin", params: "bigint", build: named(datatype.String, "%s($0)")},
	{names: "url_encode url_decode", params: "string", build: named(datatype.String, "tarn_%s($0)")},
	{names: "try_url_decode", params: "string", build: tried},
	{names: "encode", params: "string string", result: datatype.Binary,
		sql: "CASE WHEN upper($1) = 'UTF-8' THEN encode($0) ELSE tarn_encode($*) END"},
	{names: "decode", params: "binary string", result: datatype.String, sql: "tarn_decode($*)"},
	{names: "to_binary try_to_binary", params: "string string", defaults: []Expr{text("hex")}, build: func(inv *invocation) Expr {
		sql := map[string]string{"hex": "tarn_unhex($0)", "base64": "tarn_strict_unbase64($0)", "utf-8": "encode($0)"}[inv.binaryFormat()]
		switch {
		case inv.name == "try_to_binary":
			return newCall(datatype.Binary, cmp.Or(sql, "CAST(NULL AS BLOB)"), inv.args[0])
		case sql == "":
			panic(inv.errorf(inv.node, "DATATYPE_MISMATCH.INVALID_ARG_VALUE", "The format must be 'hex', 'base64' or 'utf-8'."))
		}
		return newCall(datatype.Binary, "coalesce("+sql+", CASE WHEN $0 IS NOT NULL THEN "+
			raise("CONVERSION_INVALID_INPUT", "A value is not in the format given. Use try_to_binary to get NULL instead.")+" END)", inv.args[0])
	}},
	{names: "is_valid_utf8", params: "any", build: func(inv *invocation) Expr {
		return newCall(datatype.Boolean, "tarn_is_utf8($0)", inv.bytes(0))
	}},
	{names: "validate_utf8", params: "string", build: like(0, "$0")},
	{names: "try_validate_utf8", params: "any", build: func(inv *invocation) Expr { return textIfUTF8(inv.bytes(0)) }},
	{names: "aes_encrypt", params: "binary binary string string binary binary", defaults: []Expr{text("GCM"), text("DEFAULT"), text(""), text("")},
		build: func(inv *invocation) Expr {
			if mode, ok := inv.args[2].(*Literal); ok && mode.Value == "ECB" {
				return newCall(datatype.Binary, "tarn_aes_encrypt($*)", inv.args...)
			}
			// Without an argument that varies, DuckDB would give equal values one random vector.
			return newCall(datatype.Binary, "tarn_aes_encrypt($*)", append(inv.args, inv.use("rand"))...)
		}},
	{names: "aes_decrypt", params: "binary binary string string binary", defaults: aesDefaults, result: datatype.Binary,
		sql: "tarn_aes_decrypt($*)"},
	{names: "try_aes_decrypt", params: "binary binary string string binary", defaults: aesDefaults, build: tried},
}

var aesDefaults = []Expr{text("GCM"), text("DEFAULT"), text("")}

// binaryFormat reads the second argument as hex, base64 or utf-8. It is empty for anything else.
func (inv *invocation) binaryFormat() string {
	return map[string]string{"hex": "hex", "base64": "base64", "utf-8": "utf-8", "utf8": "utf-8"}[strings.ToLower(constant[string](inv, 1))]
}

package bind

import (
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
)

// otherDialects has lines of names that other engines give a function, a colon, and an example of the same in PQL.
const otherDialects = `nvl isnull: coalesce(x, 0)
nvl2: if(x IS NOT NULL, 'some', 'none')
iif iff: if(x > 1, 'many', 'few')
decode switch: CASE x WHEN 1 THEN 'one' ELSE 'other' END
convert to_number to_numeric toint tofloat: CAST(s AS double)
safe_cast try_convert try_to_number: TRY_CAST(s AS double)
safe_divide try_divide div0: x / nullif(x, 0)
div intdiv: x // 2
truncate: trunc(x)
bitand: x & 6
bitor: x | 6
bitxor: xor(x, 6)
shiftleft: x << 1
shiftright: x >> 1
datalength lengthb: strlen(s)
charindex locate: strpos(s, 'sought')
mid: substr(s, 2, 3)
btrim strip: trim(s)
char: chr(65)
replicate: repeat(s, 3)
format format_string sprintf: printf('%s: %d', s, x)
startswith: starts_with(s, 'a')
endswith: ends_with(s, 'z')
substring_index: split_part(s, ',', 1)
regexp_like regexp_contains rlike regexp: regexp_matches(s, '[0-9]+')
regexp_substr: regexp_extract(s, '[0-9]+')
unaccent: strip_accents(s)
edit_distance editdistance: levenshtein(s, 'other')
sha2: sha256(s)
unbase64: from_base64(s)
getdate sysdate getutcdate utc_timestamp systimestamp: now()
curdate: current_date
to_char date_format format_date format_timestamp: strftime(t, '%Y-%m-%d')
to_date str_to_date parse_date parse_timestamp date_parse: strptime(s, '%Y-%m-%d')
date_add dateadd timestampadd timestamp_add add_months adddate: t + INTERVAL 1 MONTH
age date_sub timestampdiff timestamp_diff months_between: date_diff('month', t, t + INTERVAL 45 DAY)
unix_timestamp unix_seconds to_unixtime: epoch(t)
from_unixtime timestamp_seconds: to_timestamp(x)
date_bin: time_bucket(INTERVAL 15 MINUTE, t)
timestamp_trunc: date_trunc('day', t)
eomonth: last_day(t)
datefromparts: make_date(2031, 5, 4)
convert_tz convert_timezone from_utc_timestamp: (t AT TIME ZONE 'UTC') AT TIME ZONE 'Europe/Oslo'
size array_size: len([1, 2])
explode: unnest([1, 2])
sort_array: list_sort([2, 1])
array_join: array_to_string([1, 2], ',')
transform: list_transform([1, 2], lambda n: n + 1)
named_struct: {'a': x}
get_json_object json_value json_extract_scalar: json_extract_string(s, '$.a')
parse_json: CAST(s AS json)
to_json_string: to_json(x)
collect_list: list(x)
collect_set: list(DISTINCT x)
countif: count_if(x > 1)
count_distinct n_unique uniqexact: count(DISTINCT x)
approx_distinct uniq: approx_count_distinct(x)
percentile percentile_cont: quantile_cont(x, 0.9)
percentile_disc percentile_approx approx_percentile: quantile_disc(x, 0.9)
stdev std: stddev(x)
every logical_and: bool_and(x > 1)
logical_or: bool_or(x > 1)`

// suggestFunction hints at PQL's way to say what another dialect calls name, or else at the nearest of some names.
func suggestFunction(err *diag.Error, name string, known []string) *diag.Error {
	for line := range strings.SplitSeq(otherDialects, "\n") {
		if names, example, _ := strings.Cut(line, ": "); slices.Contains(strings.Fields(names), name) {
			return err.WithHint("write it as in %s", example)
		}
	}
	if nearest := diag.Nearest(name, known); nearest != "" {
		return err.WithHint("did you mean %s?", nearest)
	}
	return err.WithHint("docs/functions.md lists those that there are")
}

-- The benchmark's rows, as DuckDB makes them.
SELECT i AS id, (hash(i) % 1000)::int AS k, (hash(i + 1) % 2000000)::bigint - 1000000 AS n, 1 + (hash(i + 2) % 9)::bigint AS small,
  (1 + hash(i + 3) % 100000000) / 1e5 AS x, (hash(i + 4) % 2000001) / 1e6 - 1 AS unit, hash(i + 5) % 3 = 0 AS b,
  ['tea', 'green tea', 'Jam', 'café au lait', 'fig roll'][1 + (hash(i + 6) % 5)::int] || ' ' || hash(i + 7) % 1000000 || '-x' AS s,
  (hash(i + 8) % 100000)::varchar AS s2, hex(s2) AS hex, base64(encode(s2)) AS base64,
  make_timestamp(1600000000000000 + (hash(i + 9) % 200000000000000)::bigint) AS t, t::date AS d, t::timestamptz AS tz,
  strftime(t, '%d/%m/%Y %H:%M:%S') AS t_text, [n, small, k][1:1 + small % 3] AS xs, [xs, [id]] AS xss, MAP {'a': n, 'b': small} AS m,
  '{"id":' || i || ',"name":"' || s2 || '","p":{"q":[' || small || ',' || k || ']}}' AS j
FROM range(10000000) AS r(i)

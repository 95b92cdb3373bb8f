package shell

// optionHelp describes an option of a file, or a setting.
type optionHelp struct {
	name    string
	example string // of a value
	use     optionUse
	help    string
}

// optionUse says where an option may stand.
type optionUse string

const (
	forReading optionUse = "reading"
	forWriting optionUse = "writing"
	forBoth    optionUse = "reading and writing"
	forSession optionUse = "the session"
)

// fileOptions are those of WITH (…).
var fileOptions = []optionHelp{
	{"color", "true", forWriting, "Whether a table is drawn in colour."},
	{"columns", "(0, 2)", forReading, "The columns to take, counted from 0."},
	{"comment", "'#'", forReading, "What a line to skip starts with; '' for none."},
	{"compression", "'zstd'", forBoth, "none, gzip or zstd for text. Parquet, Arrow and Avro have more."},
	{"date_format", "'%d/%m/%Y'", forBoth, "How dates are spelt, as for strftime."},
	{"decimal", "','", forBoth, "The decimal mark: '.' or ','."},
	{"delimiter", "';'", forBoth, `The character between fields; '\t' is a tab.`},
	{"empty_rows", "'keep'", forReading, "Rows of only delimiters and spaces: 'skip', or 'keep' as NULLs."},
	{"encoding", "'windows-1252'", forReading, "The encoding of text that is not UTF-8."},
	{"escape", `'\'`, forBoth, "What makes the next character within quotes plain; '' for none."},
	{"filename", "true", forReading, "true or a name adds the file's path as a field."},
	{"footer", "1", forReading, "How many rows at the end to skip."},
	{"format", "'csv'", forBoth, "The format, where the extension does not tell it."},
	{"header", "false", forBoth, "Whether the first row has the names."},
	{"max_rejects", "'1%'", forReading, "The count or share of bad rows beyond which the statement fails."},
	{"mode", "'append'", forWriting, "What becomes of a folder's rows: 'replace', 'partitions' or 'append'."},
	{"null", "('', 'NA')", forBoth, "The texts that mean NULL. The first is written."},
	{"overwrite", "true", forWriting, "Allows a target that is also an input."},
	{"partition_by", "(year, month)", forWriting, "The columns that become name=value folders."},
	{"positions", "(0, 3, 4, 9)", forBoth, "The first and last character of each fixed field, counted from 0."},
	{"quote", `'"'`, forBoth, "The character around a field that holds a delimiter; '' for none."},
	{"range", "'C3:D40'", forReading, "The cells of a sheet to read."},
	{"rejects", "'bad.csv'", forReading, "A file that takes each bad row, with its file, line and reason."},
	{"rows", "40", forWriting, "The most rows that a table shows."},
	{"sheet", "'March'", forBoth, "The sheet of a workbook."},
	{"skip", "2", forReading, "How many lines are above the header."},
	{"sorted_by", "(id)", forReading, "The fields by which the rows ascend. It is checked, and saves a sort."},
	{"strict_quotes", "true", forBoth, "Whether all values but NULL are in quotes."},
	{"timer", "true", forWriting, "Whether a table's footer tells the time taken."},
	{"timestamp_format", "'%d/%m/%Y %H:%M'", forBoth, "How timestamps are spelt, as for strftime."},
	{"vertical", "true", forWriting, "Whether a table has a line for each field."},
	{"width", "80", forWriting, "The width that a table must fit."},
}

// settings are those of SET.
var settings = []optionHelp{
	{"memory", "'2GiB'", forSession, "The memory budget. Rows beyond it spill to temporary files."},
	{"temp_dir", "'/var/tmp'", forSession, "The folder that rows spill to."},
	{"threads", "4", forSession, "The most threads that a query uses."},
	{"timezone", "'Europe/Paris'", forSession, "The zone in which times are read and shown."},
}

func namesOf(options []optionHelp) (names []string) {
	for _, option := range options {
		names = append(names, option.name)
	}
	return names
}

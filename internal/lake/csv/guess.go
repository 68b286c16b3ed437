package csv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/csvtext"
	"github.com/carbidesql/carbide/internal/text/record"
)

const (
	separators = ",;\t|"
	withSpark  = "To read it as it is, use spark.read.csv with options"
)

// fit is how well a dialect explains a sample.
type fit struct {
	csvtext.Dialect
	// width is the commonest number of fields, and agreeing the lines that have it and are well quoted.
	width, agreeing int
	// sample is the first records, as this dialect divides them.
	sample [][]byte
}

func fitOf(d csvtext.Dialect, head []byte) fit {
	f := format{Options: &csvtext.Options{Dialect: d, Comment: csvtext.None}}
	best, counts := fit{Dialect: d, sample: f.sample(head, true)}, map[int]int{}
	for _, line := range best.sample {
		if fields, flaw := d.Split(line); flaw == csvtext.WellQuoted {
			if counts[len(fields)]++; counts[len(fields)] >= best.agreeing {
				best.width, best.agreeing = len(fields), counts[len(fields)]
			}
		}
	}
	return best
}

// Guess returns the format for files that come without a word on how to read
// them. They have a header, the same in all; their types are inferred, and
// their dialect is the one that the first lines agree on.
func Guess(ctx context.Context, all []*files.File, options files.Options) (files.Format, error) {
	f, err := newFormat(options, true)
	if _, given := options.Get("sep", "delimiter", "quote", "escape", "header"); given || err != nil {
		return f, err
	}
	if err := f.DetectCharset(ctx, all[0]); err != nil {
		return nil, err
	}
	all, sample, err := f.firstSample(ctx, all)
	if err != nil || sample == nil {
		return f, err
	}
	head, err := f.Head(ctx, all[0])
	if err != nil {
		return nil, err
	}
	best, err := bestFit(head)
	if sample = best.sample; err == nil {
		err = best.checkHeader(sample)
	}
	if err != nil {
		return nil, all[0].Failed(err)
	}
	f.Dialect, f.guess = best.Dialect, true
	header, _ := f.Dialect.Split(sample[0])
	return f, files.Parallel(ctx, len(all), func(_, task int) error {
		file := all[task]
		_, own, err := f.firstSample(ctx, all[task:task+1])
		if own == nil {
			return err
		}
		line := own[0]
		if names, _ := f.Dialect.Split(line); !slices.Equal(names, header) {
			return file.Failed(fmt.Errorf("its header is `%s`, but that of %s is `%s`", record.Excerpt(line), all[0].Path, record.Excerpt(sample[0])))
		}
		return f.checkFooter(ctx, file)
	})
}

func bestFit(head []byte) (fit, error) {
	var fits []fit
	first := head[:bytes.IndexAny(head, "\r\n")]
	for _, separator := range separators {
		d := csvtext.Dialect{Separator: string(separator), Quote: '"', Escape: '"'}
		gaps := bytes.Count(first, []byte(d.Separator))
		d.Spaced = gaps > 0 && bytes.Count(first, []byte(d.Separator+" ")) == gaps
		// Spreadsheets double a quote; Spark puts a backslash before it.
		candidate := fitOf(d, head)
		d.Escape = '\\'
		if other := fitOf(d, head); other.agreeing > candidate.agreeing {
			candidate = other
		}
		fits = append(fits, candidate)
	}
	inHeader := func(f fit) bool { return bytes.Contains(f.sample[0], []byte(f.Separator)) }
	best := fits[0]
	if i := slices.IndexFunc(fits, inHeader); i >= 0 {
		best = fits[i]
	}
	// A separator counts if it divides the usual line, and more so if it divides the header alike.
	fits = slices.DeleteFunc(fits, func(f fit) bool { return f.width < 2 })
	if slices.ContainsFunc(fits, inHeader) {
		fits = slices.DeleteFunc(fits, func(f fit) bool { return !inHeader(f) })
	}
	slices.SortStableFunc(fits, func(a, b fit) int { return b.agreeing - a.agreeing })
	switch {
	case len(fits) == 0:
		return best, nil
	case len(fits) > 1 && fits[1].agreeing == len(fits[1].sample):
		return best, fmt.Errorf("both %q and %q divide all its lines evenly, so its separator is unclear. %s, such as `sep`",
			fits[0].Separator, fits[1].Separator, withSpark)
	default:
		return fits[0], nil
	}
}

// checkHeader refuses a first line that is narrower than the table, or names
// at most one of its columns where a later line names all.
func (f fit) checkHeader(sample [][]byte) error {
	if !f.isTitle(sample[0]) {
		return f.checkSecondLine(sample)
	}
	return fmt.Errorf("its first line, `%s`, seems to be a title, not the header of a table of %d columns separated by %q. "+
		"Remove what stands above the header, or use spark.read.csv with the option `skipRows`", record.Excerpt(sample[0]), f.width, f.Separator)
}

func (f fit) isTitle(line []byte) bool {
	fields, _ := f.Dialect.Split(line)
	filled := len(slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return strings.TrimSpace(field) == "" }))
	// A table saved with its index has a first column without a name.
	return len(fields) < f.width || f.width > 1 && filled <= 1 && (fields[0] != "" || f.width > 2 || filled == 0)
}

// checkSecondLine refuses a line of names or units under the header: one that
// has no number, though it has words above a column of nothing but numbers.
func (f fit) checkSecondLine(sample [][]byte) error {
	const fewestNumbers = 3
	if len(sample) < 2+fewestNumbers {
		return nil
	}
	second, _ := f.Dialect.Split(sample[1])
	if slices.ContainsFunc(second, isNumber) {
		return nil
	}
	numbers := make([]int, len(second))
	for _, line := range sample[2:] {
		fields, _ := f.Dialect.Split(line)
		for i, field := range fields[:min(len(fields), len(second))] {
			numbers[i] += vector.Bit(isNumber(field))
		}
	}
	for i, field := range second {
		if field != "" && numbers[i] == len(sample)-2 && f.width > 1 {
			return fmt.Errorf("its second line, `%s`, seems to belong to the header, since it has `%s` above a column of numbers. "+
				"Leave one line of names. %s", record.Excerpt(sample[1]), field, withSpark)
		}
	}
	return nil
}

// checkFooter refuses a last line of totals, which a query would count twice.
func (f *format) checkFooter(ctx context.Context, file *files.File) error {
	tail, err := f.Tail(ctx, file)
	last := f.sample(tail, false)
	if len(last) < 2 {
		return err
	}
	labelled := func(line []byte) bool {
		fields, _ := f.Dialect.Split(line)
		return slices.Contains([]string{"total", "totals", "grand total"}, strings.ToLower(strings.Trim(fields[0], ": ")))
	}
	if slices.IndexFunc(last, labelled) == len(last)-1 {
		return file.Failed(fmt.Errorf("its last line, `%s`, seems to be a total of the others. Remove it. %s", record.Excerpt(last[len(last)-1]), withSpark))
	}
	return nil
}

// checkRecords refuses what would have to be read by guesswork.
func (s *surveyor) checkRecords(records int, headerAgain bool) error {
	if s.flaw != csvtext.WellQuoted {
		return s.explainFlaw()
	}
	if row := slices.Index(s.faults[:records], lines.Malformed); row >= 0 {
		return fmt.Errorf("its header has %d fields separated by %q, but the line `%s` has %d. %s, such as `mode`",
			s.width, s.Separator, record.Excerpt(s.Record(row)), s.records[row].fields, withSpark)
	}
	if headerAgain && s.width > 1 {
		return errors.New("its header appears again among its rows. Remove the repeats")
	}
	return nil
}

func (d *decoder) explainFlaw() error {
	line := d.chunk[d.flawAt:]
	switch excerpt := record.Excerpt(line[:bytes.IndexAny(line, "\r\n")]); {
	case d.flaw == csvtext.Unclosed:
		return fmt.Errorf("a quote is not closed on the line `%s`. %s, such as `quote` or `multiLine`", excerpt, withSpark)
	case d.guess:
		return fmt.Errorf("a quote is neither escaped nor at the end of its field on the line `%s`. %s, such as `quote` and `escape`", excerpt, withSpark)
	default:
		return fmt.Errorf("a quote is neither escaped nor at the end of its field on the line `%s`, "+
			"and `unescapedQuoteHandling` is %s. Only STOP_AT_DELIMITER can read on", excerpt, d.strayQuotes)
	}
}

// Advice implements files.Adviser.
func (f *format) Advice(ctx context.Context, file *files.File) string {
	head, err := f.Head(ctx, file)
	if f.guess || err != nil || f.sample(head, false) == nil {
		return ""
	}
	var advice []string
	own := fitOf(f.Dialect, head)
	if best, err := bestFit(head); err == nil && best.Separator != own.Separator && best.width > own.width && best.agreeing*2 > len(best.sample) {
		own = best
		advice = append(advice, fmt.Sprintf("The fields of %s seem to be separated by %q: set the option `sep`.", file.Path, best.Separator))
	}
	first := slices.IndexFunc(own.sample, func(line []byte) bool { return !own.isTitle(line) })
	if first > 0 && own.sample[0][0] != f.Comment {
		advice = append(advice, fmt.Sprintf("%s seems to have a title, `%s`, above its header: set the option `skipRows` to the number of lines before `%s`.",
			file.Path, record.Excerpt(own.sample[0]), record.Excerpt(own.sample[first])))
	}
	hasNumber := func(line []byte) bool {
		fields, _ := own.Dialect.Split(line)
		return slices.ContainsFunc(fields, isNumber)
	}
	if !f.header && first >= 0 && first+1 < len(own.sample) && !hasNumber(own.sample[first]) && hasNumber(own.sample[first+1]) {
		advice = append(advice, fmt.Sprintf("%s seems to have a header: set the option `header`.", file.Path))
	}
	return strings.Join(advice, " ")
}

func isNumber(field string) bool {
	_, ok := text.ParseDouble([]byte(field))
	return ok
}

// isCode reports whether reading a number would lose something: the zeros of
// 007, or the letter of 12F.
func isCode(number []byte) bool {
	last := number[len(number)-1] | 0x20
	return len(number) > 1 && number[0] == '0' && number[1] != '.' || (last == 'd' || last == 'f') && !bytes.HasSuffix(number, []byte("Inf"))
}

func notUTF8(chunk []byte) error {
	all := bytes.FieldsFunc(chunk, func(r rune) bool { return r == '\n' || r == '\r' })
	return fmt.Errorf("it is not UTF-8, as on the line `%s`. Save it as UTF-8, or use spark.read.csv with the option `encoding`",
		record.Excerpt(all[slices.IndexFunc(all, func(line []byte) bool { return !utf8.Valid(line) })]))
}

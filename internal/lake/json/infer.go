package json

import (
	"context"
	"fmt"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/jsontext"
	"github.com/carbidesql/carbide/internal/text/record"
)

func (f *format) Infer(ctx context.Context, all []*files.File, settings *conf.Settings) ([]types.Field, error) {
	surveyors, err := f.Survey(ctx, all, func(account *memory.Account) *surveyor {
		return &surveyor{format: f, plain: f.newNormalizer(account), learner: f.options.NewLearner(f.options.Times.NewZone(settings.TimeZone))}
	})
	if err != nil {
		return nil, err
	}
	whole := f.options.NewLearner(nil)
	for _, s := range surveyors {
		whole.Merge(s.learner)
		if s.sawMalformed && f.Mode == record.Permissive {
			whole.AddString(f.CorruptColumn)
		}
	}
	return append([]types.Field{}, whole.Type().Fields...), nil
}

type surveyor struct {
	*format
	file         *files.File
	learner      *jsontext.Learner
	plain        *normalizer
	sawMalformed bool
}

func (s *surveyor) Begin(split lines.Split) { s.file = split.File }

func (s *surveyor) Survey(chunk []byte) error {
	chunk = s.plain.rewrite(chunk)
	start := memory.AddressOf(&chunk[0])
	for p, end := start, start+place(len(chunk)); p < end; p = jsontext.LineEnd(p) + 1 {
		if p = jsontext.SkipSpace(p); jsontext.IsBreak(jsontext.ByteAt(p)) {
			continue
		}
		after := s.line(p)
		if s.learner.Fields > jsontext.MaxFields {
			return sqlerr.Unsupported.New("%s has more than %d different keys. Give a schema, with a MAP for keys that are data.", s.file.Path, jsontext.MaxFields)
		}
		if after != jsontext.Invalid && (!s.strict || jsontext.IsBreak(jsontext.ByteAt(jsontext.SkipSpace(after)))) {
			p = after
			continue
		}
		excerpt := record.Excerpt(s.plain.lineAt(p))
		switch s.sawMalformed = true; {
		case s.strict && s.MultiLine:
			return s.file.Failed(fmt.Errorf("it is neither one JSON object or array of objects, nor has it one on each line. It begins `%s`", excerpt))
		case s.strict:
			return s.file.Failed(fmt.Errorf("the line `%s` is not one whole JSON object in UTF-8. "+
				"Each record must be on a line of its own. To keep going past bad lines, use spark.read.json", excerpt))
		case s.Mode == record.FailFast:
			return sqlerr.MalformedRecord.New("The mode is FAILFAST, and this record of %s is not a JSON object: %s", s.file.Path, excerpt)
		}
	}
	return nil
}

// line takes in the record, or array of records, at p and returns its end.
func (s *surveyor) line(p place) place {
	if isArray := jsontext.ByteAt(p) == '[' && jsontext.IsRecordArray(p); isArray || jsontext.ByteAt(p) == '{' {
		return s.learner.Learn(p, isArray)
	}
	return jsontext.Invalid
}

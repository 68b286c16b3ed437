package jsontext

import (
	"bytes"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/variant"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/text"
)

// variants keeps JSON's null as a variant's own. An object that has a key twice fails.
func (c *Converter) variants(out *vector.Vector) {
	for row, t := range c.Tokens {
		if t.Size == 0 {
			out.SetNull(row)
			continue
		}
		c.builder.Reset()
		c.scratch = c.account.Reuse(c.scratch, int(t.Size))
		if c.build(&c.builder, t.At); c.builder.Repeated {
			c.report(out, row, Failed)
		} else {
			c.builder.Store(out, row)
		}
	}
}

// build adds the value at p, and returns its end.
func (c *Converter) build(b *variant.Builder, p Place) Place {
	switch first := ByteAt(p); {
	case first == '{':
		object := b.Open()
		for key, p := NextMember(p, true); ; key, p = NextMember(c.build(b, p), false) {
			if key.Size == 0 {
				b.Close(object, true)
				return p
			}
			b.Field(key.contents(c.scratch))
		}
	case first == '[':
		array := b.Open()
		for p, more := NextElement(p, true); ; p, more = NextElement(c.build(b, p), false) {
			if !more {
				b.Close(array, false)
				return p
			}
			b.Element()
		}
	case isQuote(first):
		end, escaped := stringEnd(p)
		b.String(Between(p, end, escaped).contents(c.scratch))
		return end
	}
	end, whole := numberEnd(p)
	addScalar(b, Between(p, end, false).Bytes(), whole)
	return end
}

// addScalar keeps a number exact unless it has an exponent or too many digits.
func addScalar(b *variant.Builder, word []byte, whole bool) {
	switch word[0] {
	case 'n':
		b.Null()
		return
	case 't', 'f':
		b.Bool(word[0] == 't')
		return
	}
	if whole {
		if x, fits := text.ParseInt(word); fits {
			b.Int(x)
			return
		}
	}
	if _, fraction, _ := bytes.Cut(word, []byte{'.'}); len(fraction) <= decimal.MaxPrecision && !bytes.ContainsAny(word, "eE") {
		if unscaled, outcome := text.ParseDecimal(word, decimal.MaxPrecision, len(fraction)); outcome == text.Valid {
			b.Decimal(unscaled, len(fraction))
			return
		}
	}
	x, _ := text.ParseDouble(word)
	b.Double(x)
}

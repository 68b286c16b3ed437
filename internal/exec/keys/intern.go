package keys

import (
	"slices"
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// smallDictionary is the most entries that are worth translating in advance. A
// file's writer gives up on a dictionary only well above it.
const smallDictionary = 16 << 10

// Interner gives each distinct string of a column, and NULL, an id that all
// workers share. A column with few values then takes four bytes a row, and
// stays dictionary-coded however many dictionaries it arrived in.
type Interner struct {
	account    *memory.Account
	mutex      sync.RWMutex
	values     *vector.Vector
	slots      []uint32 // an id plus one, or zero
	null       uint32   // likewise
	dictionary func() *vector.Dictionary
}

// mostInternedBytes is the size past which interning a column was a mistake.
const mostInternedBytes = 8 << 20

// Overgrown reports whether an interned key turned out to have many values or
// long ones, which are then better kept in the rows, where they can spill.
func (f *Format) Overgrown() bool {
	return slices.ContainsFunc(f.fields, func(field field) bool { return field.interner != nil && field.interner.Overgrown() })
}

// Overgrown is Format.Overgrown for one column.
func (in *Interner) Overgrown() bool { return in.account.Used() > mostInternedBytes }

// Interners returns an interner for each column of a first batch that looks like
// strings with few values, and nil for the others.
func Interners(account *memory.Account, sample []*vector.Vector) []*Interner {
	interners := make([]*Interner, len(sample))
	for i, column := range sample {
		if column.Layout == types.ViewLayout && hasSmallDictionary(column) {
			account := account.Open("a dictionary of keys")
			in := &Interner{account: account, values: vector.New(account, column.Type), slots: account.Zeroed[uint32](64)}
			in.dictionary = sync.OnceValue(func() *vector.Dictionary { return vector.NewDictionary(in.values) })
			interners[i] = in
		}
	}
	return interners
}

func hasSmallDictionary(v *vector.Vector) bool {
	return v.Form() == vector.Coded && v.Dictionary().Values.Len() <= smallDictionary
}

// Dictionary returns the values by id. Nothing may be interned afterwards.
func (in *Interner) Dictionary() *vector.Dictionary { return in.dictionary() }

// NullID returns the id of NULL.
func (in *Interner) NullID() uint32 {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.addNull()
}

func (in *Interner) addNull() uint32 {
	if in.null == 0 {
		in.values.AppendValue(nil)
		in.null = uint32(in.values.Len())
	}
	return in.null - 1
}

const unknownID = ^uint32(0)

// intern sets the id of each value of a flat vector.
func (in *Interner) intern(ids []uint32, values *vector.Vector) {
	if in.lookUp(ids, values) {
		return
	}
	in.mutex.Lock()
	defer in.mutex.Unlock()
	views := values.Values[vector.View]()
	for i, id := range ids {
		if id != unknownID {
			continue
		}
		if values.IsNull(i) {
			ids[i] = in.addNull()
			continue
		}
		slot := in.find(views[i])
		if *slot == 0 {
			in.values.AppendRange(values, i, i+1)
			*slot = uint32(in.values.Len())
		}
		if ids[i] = *slot - 1; 2*in.values.Len() > len(in.slots) {
			in.grow()
		}
	}
}

// lookUp reports whether all values were known.
func (in *Interner) lookUp(ids []uint32, values *vector.Vector) bool {
	in.mutex.RLock()
	defer in.mutex.RUnlock()
	known, nulls := true, values.Nulls()
	for i, view := range values.Values[vector.View]() {
		if nulls != nil && nulls[i] {
			ids[i] = in.null - 1
		} else {
			ids[i] = *in.find(view) - 1
		}
		known = known && ids[i] != unknownID
	}
	return known
}

func (in *Interner) find(view vector.View) *uint32 {
	known, mask := in.values.Values[vector.View](), uint64(len(in.slots)-1)
	for at := HashView(view) >> 32; ; at++ {
		if slot := &in.slots[at&mask]; *slot == 0 || known[*slot-1].Equal(view) {
			return slot
		}
	}
}

func (in *Interner) grow() {
	old := in.slots
	in.slots = in.account.Zeroed[uint32](4 * len(old))
	in.account.Free(old)
	for id, view := range in.values.Values[vector.View]() {
		if uint32(id+1) != in.null {
			*in.find(view) = uint32(id + 1)
		}
	}
}

// Translator is one worker's way to an Interner.
type Translator struct {
	interner     *Interner
	account      *memory.Account
	dictionaryID uint64
	byCode, ids  []uint32
	flat         *vector.Vector
}

// NewTranslator returns a translator whose scratch space comes from the account.
func (in *Interner) NewTranslator(account *memory.Account) *Translator {
	return &Translator{interner: in, account: account, flat: vector.New(account, in.values.Type)}
}

// IDs returns the id of each row. They last until the next call.
func (t *Translator) IDs(v *vector.Vector) []uint32 {
	t.ids = t.account.Reuse(t.ids, v.Len())
	if !hasSmallDictionary(v) {
		t.interner.intern(t.ids, v.Flatten(t.flat))
		return t.ids
	}
	if dictionary := v.Dictionary(); dictionary.ID != t.dictionaryID {
		t.dictionaryID, t.byCode = dictionary.ID, t.account.Reuse(t.byCode, dictionary.Values.Len())
		t.interner.intern(t.byCode, dictionary.Values)
	}
	vector.Take(t.ids, t.byCode, v.Codes())
	return t.ids
}

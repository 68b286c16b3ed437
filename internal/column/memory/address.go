package memory

import "unsafe"

// Address points into a buffer. The collector ignores it, so storing one costs
// no write barrier and it may lie in a buffer itself.
type Address uintptr

// AddressOf returns the address of a value that lies in a buffer.
func AddressOf[T any](p *T) Address { return Address(unsafe.Pointer(p)) }

// As returns the value at the address.
func (a Address) As[T any]() *T { return *(**T)(unsafe.Pointer(&a)) }

// Slice returns the n values that start at the address.
func (a Address) Slice[T any](n int) []T { return unsafe.Slice(a.As[T](), n) }

// Reinterpret returns the bytes of values as values of another type.
func Reinterpret[To, From any](values []From) []To {
	size := uintptr(len(values)) * unsafe.Sizeof(*new(From))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), size/unsafe.Sizeof(*new(To)))
}

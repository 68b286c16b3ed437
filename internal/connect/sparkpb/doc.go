// Package sparkpb holds the messages and the service of the Spark Connect
// protocol, as scripts/generate_protocol.py generates them.
package sparkpb

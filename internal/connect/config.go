package connect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/connect/translate"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Config reads and changes a session's settings.
func (s *server) Config(_ context.Context, r *pb.ConfigRequest) (*pb.ConfigResponse, error) {
	c, err := s.client(r)
	if err != nil {
		return nil, err
	}
	store := c.session.Conf
	response := &pb.ConfigResponse{SessionId: c.id, ServerSideSessionId: c.serverSideID}
	answer := func(key string, value *string) {
		response.Pairs = append(response.Pairs, &pb.KeyValue{Key: key, Value: value})
	}
	switch call := r.GetOperation().GetOpType().(type) {
	case *pb.ConfigRequest_Operation_Set:
		response.Warnings, err = set(store, call.Set)
	case *pb.ConfigRequest_Operation_Get:
		for _, key := range call.Get.GetKeys() {
			value := present(store.Get(key))
			if value == nil && !conf.IsDeclared(key) {
				return nil, sqlerr.SettingNotFound.New("The setting %s has no value.", key)
			}
			answer(key, value)
		}
	case *pb.ConfigRequest_Operation_GetOption:
		for _, key := range call.GetOption.GetKeys() {
			answer(key, present(store.Get(key)))
		}
	case *pb.ConfigRequest_Operation_GetWithDefault:
		for _, pair := range call.GetWithDefault.GetPairs() {
			answer(pair.GetKey(), cmp.Or(present(store.Explicit(pair.GetKey())), pair.Value))
		}
	case *pb.ConfigRequest_Operation_GetAll:
		all := store.All()
		for _, key := range slices.Sorted(maps.Keys(all)) {
			if rest, ok := strings.CutPrefix(key, call.GetAll.GetPrefix()); ok {
				answer(rest, new(all[key]))
			}
		}
	case *pb.ConfigRequest_Operation_Unset:
		for _, key := range call.Unset.GetKeys() {
			err = errors.Join(err, store.Unset(key))
		}
	case *pb.ConfigRequest_Operation_IsModifiable:
		for _, key := range call.IsModifiable.GetKeys() {
			answer(key, new(strconv.FormatBool(conf.IsDeclared(key))))
		}
	default:
		err = translate.Refuse("settings operation", r.GetOperation(), "op_type")
	}
	return response, err
}

// set is silent for the options of SparkSession.builder, which may configure
// the JVM. An invalid one is only a warning, as in Spark, but one that Spark
// would honour and Carbide cannot is an error.
func set(store *conf.Store, call *pb.ConfigRequest_Set) (warnings []string, err error) {
	for _, pair := range call.GetPairs() {
		if !call.GetSilent() {
			if err := store.Set(pair.GetKey(), pair.GetValue()); err != nil {
				return nil, err
			}
		} else if err := store.Configure(pair.GetKey(), pair.GetValue()); errors.Is(err, sqlerr.Unsupported) {
			return nil, err
		} else if err != nil {
			warnings = append(warnings, err.Error())
		}
	}
	return warnings, nil
}

func present(value string, ok bool) *string {
	if !ok {
		return nil
	}
	return &value
}

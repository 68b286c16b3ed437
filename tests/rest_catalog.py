"""A REST catalog on loopback, whose requests PyIceberg parses, checks and carries out."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

from pyiceberg import exceptions
from pyiceberg.catalog.rest import CreateTableRequest
from pyiceberg.table import CommitTableRequest, Table

TOKEN = "a-token"
STATUSES = {
    exceptions.NoSuchTableError: 404,
    exceptions.NoSuchNamespaceError: 404,
    exceptions.CommitFailedException: 409,
}


def loaded(table):
    return {"metadata-location": table.metadata_location, "metadata": json.loads(table.metadata.model_dump_json())}


def answer(catalog, method, path, body):
    match method, path:
        case "GET", ["config"]:
            return {"defaults": {}, "overrides": {"prefix": "main"}}
        case "GET", ["main", "namespaces"]:
            return {"namespaces": catalog.list_namespaces()}
        case "POST", ["main", "namespaces"]:
            return catalog.create_namespace(tuple(json.loads(body)["namespace"]))
        case "GET", ["main", "namespaces", namespace]:
            return {"properties": catalog.load_namespace_properties(namespace)}
        case "GET", ["main", "namespaces", namespace, "tables"]:
            return {"identifiers": [{"namespace": [namespace], "name": n[-1]} for n in catalog.list_tables(namespace)]}
        case "POST", ["main", "namespaces", namespace, "tables"]:
            r = CreateTableRequest.model_validate(json.loads(body) | {"location": None})
            name = (namespace, r.name)
            return loaded(
                catalog._create_staged_table(name, r.table_schema, None, r.partition_spec, r.write_order, r.properties)
            )
        case "GET", ["main", "namespaces", namespace, "tables", name]:
            return loaded(catalog.load_table((namespace, name)))
        case "DELETE", ["main", "namespaces", namespace, "tables", name]:
            return catalog.drop_table((namespace, name))
        case "POST", ["main", "namespaces", namespace, "tables", name]:
            request = CommitTableRequest.model_validate_json(body)
            table = Table((namespace, name), None, "", None, catalog)
            return loaded(catalog.commit_table(table, request.requirements, request.updates))
        case "POST", ["main", "tables", "rename"]:
            old, new = ((*n["namespace"], n["name"]) for n in map(json.loads(body).get, ("source", "destination")))
            catalog.rename_table(old, new)


@contextmanager
def serving(catalog):
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            path = urlparse(self.path).path.split("/")[2:]
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                if path == ["oauth", "tokens"] and parse_qs(body.decode())["client_secret"] == ["sesame"]:
                    status, result = 200, {"access_token": TOKEN, "token_type": "bearer"}
                elif self.headers["Authorization"] != f"Bearer {TOKEN}":
                    status, result = 401, {}
                else:
                    with lock:
                        status, result = 200, answer(catalog, self.command, path, body)
            except Exception as error:  # noqa: BLE001 - it becomes the answer
                status, result = STATUSES.get(type(error), 400), {"error": {"message": repr(error)}}
            encoded = json.dumps(result).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(encoded)))
            self.end_headers()
            self.wfile.write(encoded)

        do_GET = do_POST = do_DELETE = handle_any

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()

"""One repository of the Hub, for `Store.stand_in`, as far as `huggingface_hub` asks of it."""

import base64
import hashlib
import json
from pathlib import PurePosixPath

from werkzeug.wrappers import Response

REPOSITORY = "team/rows"


def _json(value, status=200):
    return Response(json.dumps(value), status, mimetype="application/json")


class Hub:
    def __init__(self, files):
        self.files, self.commits = dict(files), 0

    @property
    def head(self):
        return f"{self.commits:040}"

    def __call__(self, request):
        if "/resolve/" in request.path:
            content = self.files[request.path.split("/resolve/")[1].partition("/")[2]]
            return Response(content).make_conditional(request, True, len(content))
        if REPOSITORY not in request.path:
            return _json({}, 404)
        _, action, _, path = [*request.path.partition(REPOSITORY)[2].split("/", 3), "", "", ""][:4]
        if action == "tree":
            return self._tree(
                path, is_recursive=request.args.get("recursive", "").lower() == "true"
            )
        if action == "paths-info":
            paths = request.form.getlist("paths") or request.get_json()["paths"]
            return _json([self._entry(name) for name in paths if name in self.files])
        if action == "preupload":
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return _json(
                {"files": [{"path": each["path"]} | mode for each in request.json["files"]]}
            )
        if action == "commit":
            return self._commit(list(map(json.loads, request.data.splitlines())), request.host_url)
        return _json({"id": REPOSITORY, "sha": self.head})

    def _entry(self, name):
        if name not in self.files:
            return {"type": "directory", "path": name, "oid": "0"}
        digest = hashlib.sha1(self.files[name]).hexdigest()
        return {"type": "file", "path": name, "size": len(self.files[name]), "oid": digest}

    def _tree(self, folder, *, is_recursive):
        paths = {each for name in map(PurePosixPath, self.files) for each in (name, *name.parents)}
        within = [
            str(path)
            for path in paths
            if PurePosixPath(folder) in (path.parents if is_recursive else path.parents[:1])
        ]
        if not within:
            return Response(status=404, headers={"X-Error-Code": "EntryNotFound"})
        return _json(list(map(self._entry, sorted(within))))

    def _commit(self, lines, host):
        if lines[0]["value"].get("parentCommit", self.head) != self.head:
            return _json({}, 412)
        for line in lines[1:]:
            self.files.pop(line["value"]["path"], None)
            if line["key"] == "file":
                self.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
        self.commits += 1
        return _json(
            {"commitUrl": f"{host}{REPOSITORY}/commit/{self.head}", "commitOid": self.head}
        )

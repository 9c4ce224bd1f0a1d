"""A project as a git repository that `commit` can write to."""

import os


def without_user_config(project):
    project.env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for name in [name for name in project.env if name.startswith(("GIT_AUTHOR", "GIT_COMMITTER", "EMAIL"))]:
        del project.env[name]
    return project


def repository(project, *options, **config):
    without_user_config(project).git("init", "-q", "-b", "main", *options)
    for key, value in ({"user.name": "Ada", "user.email": "ada@example.invalid"} | config).items():
        project.git("config", key, value)
    return project.commit()


def hook(project, name, script, folder=".git/hooks"):
    project.write({f"{folder}/{name}": f"#!/bin/sh\n{script}\n"})
    (project.folder / folder / name).chmod(0o755)


def commit(project, *arguments):
    return project.hornet("commit", *arguments, "--branch", "work")


def names(result):
    return [each["name"] for each in result.json["commits"]]

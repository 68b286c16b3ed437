"""A module beside the job, which its functions import in the workers too."""


def shout(text):
    return text.upper() + "!"

"""The command line, with a strategy whose requests hold only a job's briefing."""

import os

from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import PromptContext
from hornet_pipeline.coding.briefing import briefing
from hornet_pipeline.coding.strategies import STRATEGIES
from hornet_pipeline.coding.strategies.direct import Direct
from hornet_pipeline.model.exchange import system_and_user

SEPARATOR = "\n<<next room>>\n"


class Briefed(Direct):
    """One briefing for each of the sizes in ROOMS."""

    def prompt(self, step, limit):
        texts = [briefing(self.session, self.job, int(room)) for room in os.environ["ROOMS"].split()]
        context = PromptContext(self.job.start.id, "text", None, (), ())
        return Prompt(system_and_user("Briefings", SEPARATOR.join(texts)), context=context)


if __name__ == "__main__":
    STRATEGIES["direct"] = "support.briefed:Briefed"
    from hornet_pipeline.cli.main import main

    main()
